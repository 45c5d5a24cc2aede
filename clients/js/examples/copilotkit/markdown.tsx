import { CopilotChatAssistantMessage } from "@copilotkit/react-core/v2";

const { MarkdownRenderer } = CopilotChatAssistantMessage;
const markdownRenderer: typeof MarkdownRenderer = (props) => (
  <MarkdownRenderer key={props.content} {...props} />
);
export const messageView = { assistantMessage: { markdownRenderer } };
