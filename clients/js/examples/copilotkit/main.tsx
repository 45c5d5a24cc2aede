import { CopilotKitProvider, useFrontendTool, useInterrupt } from "@copilotkit/react-core/v2";
import { Approval, headers, Question, show, threadId, titleTool } from "../page.js";
import { Chat } from "./chat.js";
import { messageView } from "./markdown.js";

function Shop() {
  useFrontendTool({
    name: "set_title",
    description: titleTool.description,
    parameters: titleTool.parameters,
    handler: titleTool.execute,
    reconnectBehavior: "resume-pending", // It also runs after a reload, or another's approval.
  });
  useInterrupt({
    render: ({ interrupts, resolve }) => (
      <>
        {interrupts.map(({ id, reason, message }) =>
          reason === "tool_call" ? (
            <Approval key={id} text={message} onAnswer={(answer) => resolve(answer, id)} />
          ) : (
            <Question key={id} text={message} onAnswer={(answer) => resolve(answer, id)} />
          ),
        )}
      </>
    ),
  });
  return <Chat threadId={threadId} messageView={messageView} />;
}

show(
  <CopilotKitProvider runtimeUrl="/copilot" headers={headers} enableInspector={false}>
    <Shop />
  </CopilotKitProvider>,
);
