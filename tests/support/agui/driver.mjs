// Holds one conversation with the official HttpAgent. Each line of input is a command; the output
// is a line for each event that the client accepts, then one that says how the run ended.
// Run it in the folder where the client is installed.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { format } from "node:util";

const { HttpAgent } = createRequire(`${process.cwd()}/`)("@ag-ui/client");
const send = (line) => process.stdout.write(`${JSON.stringify(line)}\n`);

// The client repairs some defects and only logs them; here each one is a problem.
let problems = [];
delete process.env.SUPPRESS_TRANSFORMATION_WARNINGS;
console.warn = (...args) => problems.push(`client warning: ${format(...args)}`);
console.error = (first, ...rest) => {
  const alsoThrown = first === "Agent execution failed:";
  if (!alsoThrown) problems.push(`client error: ${format(first, ...rest)}`);
};

const isCut = (error) => error instanceof TypeError && error.cause?.code !== undefined;
// When the socket is cut, the client also leaves the same failure unhandled as it cancels its reader.
process.on("unhandledRejection", (error) => {
  if (!isCut(error) && error.name !== "AbortError") throw error;
});

const get = (url, { headers, signal }) => fetch(url, { headers, signal });

let agent;
let aborted;

async function run({ url, headers, threadId, messages, state, parameters, follows }) {
  agent ??= new HttpAgent({ url, threadId, ...(follows && { fetch: get }) });
  Object.assign(agent, { url, headers });
  agent.setMessages(messages);
  agent.setState(state);
  problems = [];
  aborted = false;
  const end = { cut: false, pending: [] };
  let last;
  const onEvent = ({ event }) => {
    if (aborted) return;
    last = event.type;
    send({ event });
  };
  const onRunFinishedEvent = ({ pendingToolCallIds }) => {
    end.pending = pendingToolCallIds ?? [];
  };
  try {
    await agent.runAgent(parameters, { onEvent, onRunFinishedEvent });
    if (!aborted && last !== "RUN_FINISHED" && last !== "RUN_ERROR") {
      problems.push("the stream closed cleanly without RUN_FINISHED or RUN_ERROR");
    }
  } catch (error) {
    if (isCut(error)) end.cut = true;
    else problems.push(error.message);
  }
  const calls = agent.messages.flatMap((message) => message.toolCalls ?? []);
  for (const id of end.pending) {
    if (!calls.some((call) => call.id === id)) problems.push(`pending call ${id} is in no message`);
  }
  end.cut ||= aborted;
  end.interrupts = agent.pendingInterrupts;
  send({ end: { ...end, problems, messages: agent.messages, state: agent.state } });
}

for await (const line of createInterface({ input: process.stdin })) {
  const command = JSON.parse(line);
  if (command.abort) {
    aborted = true;
    agent.abortRun();
  } else {
    run(command);
  }
}
