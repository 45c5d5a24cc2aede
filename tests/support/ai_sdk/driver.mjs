// Holds pages that each call useChat. Each line in is a command, and each line out its page's state.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const require = createRequire(`${process.cwd()}/`);
const ai = await import(require.resolve("ai"));
const { useChat } = await import(require.resolve("@ai-sdk/react"));
const { createElement } = require("react");
const { create } = require("react-test-renderer");

const report = console.error;
console.error = (text, ...rest) => /test-renderer is deprecated/.test(text) || report(text, ...rest);

const pages = new Map();
const moment = () => new Promise((resolve) => setTimeout(resolve, 5));

async function open(name, { api, id, headers, body, reloaded }) {
  const page = { handed: [], data: [], requests: 0 };
  const counted = (...given) => (page.requests++, fetch(...given));
  const transport = new ai.DefaultChatTransport({ api, headers, body, fetch: counted });
  const stored = reloaded && (await fetch(`${api}/${id}/messages`, { headers }));
  const messages = stored ? (await stored.json()).items : [];
  function Page() {
    page.chat = useChat({
      id,
      transport,
      messages,
      resume: reloaded,
      onToolCall: ({ toolCall }) => void page.handed.push(toolCall.toolName),
      onData: ({ data }) => page.data.push(data),
      onFinish: () => (page.finished = page.requests),
      sendAutomaticallyWhen: (chat) =>
        ai.lastAssistantMessageIsCompleteWithApprovalResponses(chat) ||
        ai.lastAssistantMessageIsCompleteWithToolCalls(chat),
    });
    return null;
  }
  create(createElement(Page));
  while (!page.chat || (reloaded && !page.requests)) await moment();
  pages.set(name, page);
}

for await (const line of createInterface({ input: process.stdin })) {
  const { name, method, given } = JSON.parse(line);
  if (method === "open") await open(name, ...given);
  else if (method) pages.get(name).chat[method](...given);
  await moment();
  const { chat, ...seen } = pages.get(name);
  const { messages, status, error } = chat;
  const filled = messages.filter((message) => message.parts.length);
  const checked = filled.length && (await ai.safeValidateUIMessages({ messages: filled }));
  const invalid = checked.error?.message;
  console.log(JSON.stringify({ messages, status, error: error?.message, invalid, ...seen }));
}
