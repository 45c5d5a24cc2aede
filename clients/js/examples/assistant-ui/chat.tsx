import { AssistantRuntimeProvider } from "@assistant-ui/react";
import { PerdureAgent, type PerdureAgentConfig } from "@perdure/client";
import { usePerdureRuntime } from "@perdure/client/assistant-ui";
import { type PropsWithChildren, useState } from "react";

export function Chat({ children, ...config }: PropsWithChildren<PerdureAgentConfig>) {
  const [agent] = useState(() => new PerdureAgent(config));
  const runtime = usePerdureRuntime(agent);
  return <AssistantRuntimeProvider runtime={runtime}>{children}</AssistantRuntimeProvider>;
}
