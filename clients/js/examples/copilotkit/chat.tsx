import { CopilotChat, type CopilotChatProps } from "@copilotkit/react-core/v2";
import { useFollowedThread } from "@perdure/client/copilotkit/react";

export function Chat(props: CopilotChatProps & { threadId: string }) {
  useFollowedThread({ agentId: props.agentId });
  return <CopilotChat {...props} />;
}
