import type { Interrupt, Message } from "@ag-ui/client";
import {
  type ExportedMessageRepository,
  fromThreadMessageLike,
  type MessageStatus,
  type ThreadMessage,
  type ThreadMessageLike,
} from "@assistant-ui/react";
import { fromAgUiMessages } from "@assistant-ui/react-ag-ui";

type Part = Exclude<ThreadMessageLike["content"], string>[number];
type Question = [partId: string, asked: Interrupt];

export interface Ending {
  cancelled?: boolean;
  error?: string;
}

interface Progress extends Ending {
  isRunning: boolean;
  questions: Question[];
}

const COMPLETE: MessageStatus = { type: "complete", reason: "unknown" };

/** assistant-ui shows a question on a tool call, and one on each. */
export function byPartId(open: Interrupt[]): Question[] {
  return open.map((asked, index) => {
    const { id, toolCallId } = asked;
    const isFirst = open.findIndex((other) => other.toolCallId === toolCallId) === index;
    return [(isFirst && toolCallId) || id, asked];
  });
}

/** AG-UI's messages as assistant-ui's, with all the steps of an answer in one. */
export class Transcript {
  /** A message that has not changed stays the same object, and is not rendered again. */
  private known = new Map<string, ThreadMessage>();

  of(messages: Message[], progress: Progress): ExportedMessageRepository {
    const own = messages.filter(({ subagentRunId }) => !subagentRunId);
    const turns = withProgress(joined(fromAgUiMessages(own)), progress);
    const known = new Map<string, ThreadMessage>();
    const shown = turns.map((turn) => {
      const key = JSON.stringify({ ...turn, attachments: turn.attachments?.length });
      const message = this.known.get(key) ?? fromThreadMessageLike(turn, "", COMPLETE);
      known.set(key, message);
      return message;
    });
    this.known = known;
    return {
      messages: shown.map((message, at) => ({ message, parentId: shown[at - 1]?.id ?? null })),
    };
  }
}

function joined(messages: ThreadMessageLike[]): ThreadMessageLike[] {
  const turns: ThreadMessageLike[] = [];
  for (const { status: _, ...message } of messages) {
    const last = turns.at(-1);
    if (message.role === "assistant" && last?.role === "assistant") {
      turns[turns.length - 1] = { ...last, content: [...partsOf(last), ...partsOf(message)] };
    } else turns.push(message);
  }
  return turns;
}

function withProgress(turns: ThreadMessageLike[], progress: Progress): ThreadMessageLike[] {
  const last = turns.at(-1);
  const isAnswer = last?.role === "assistant";
  if (!isAnswer && !progress.error && progress.questions.length === 0) return turns;
  const answer = isAnswer ? last : { id: `after-${last?.id}`, content: [] };
  const content = progress.questions.reduce(withQuestion, partsOf(answer));
  const status = statusOf(content, progress);
  return [
    ...(isAnswer ? turns.slice(0, -1) : turns),
    { ...answer, role: "assistant", content, status },
  ];
}

/** A delegate's call is not among the messages, so its question brings a part of its own. */
function withQuestion(parts: readonly Part[], [toolCallId, asked]: Question): readonly Part[] {
  const question =
    asked.reason === "tool_call"
      ? { approval: { id: asked.id, prompt: asked.message } }
      : { interrupt: { type: "human" as const, payload: asked } };
  const isItsCall = (part: Part) => part.type === "tool-call" && part.toolCallId === toolCallId;
  if (parts.some(isItsCall)) {
    return parts.map((part) => (isItsCall(part) ? { ...part, ...question } : part));
  }
  const { tool: toolName = asked.reason, arguments: args = {} } = asked.metadata ?? {};
  return [...parts, { type: "tool-call", toolCallId, toolName, args, ...question }];
}

function statusOf(parts: readonly Part[], progress: Progress): MessageStatus {
  const { isRunning, questions, error, cancelled } = progress;
  if (isRunning) return { type: "running" };
  if (error) return { type: "incomplete", reason: "error", error };
  if (questions.length > 0) return { type: "requires-action", reason: "interrupt" };
  if (cancelled) return { type: "incomplete", reason: "cancelled" };
  const waits = parts.some((part) => part.type === "tool-call" && part.result === undefined);
  return waits ? { type: "requires-action", reason: "tool-calls" } : COMPLETE;
}

function partsOf({ content }: Pick<ThreadMessageLike, "content">): readonly Part[] {
  if (typeof content !== "string") return content;
  return content ? [{ type: "text", text: content }] : [];
}
