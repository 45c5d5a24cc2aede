import type { Interrupt } from "@ag-ui/client";
import {
  ActionBarPrimitive,
  AuiIf,
  ComposerPrimitive,
  ErrorPrimitive,
  MessagePrimitive,
  ThreadPrimitive,
  type ToolCallMessagePartProps,
  useAssistantTool,
} from "@assistant-ui/react";
import { Approval, headers, perdureUrl, Question, show, threadId, titleTool } from "../page.js";
import { Chat } from "./chat.js";

const SET_TITLE = { toolName: "set_title", ...titleTool };

function ToolCall(call: ToolCallMessagePartProps) {
  if (call.approval) {
    return <Approval text={call.approval.prompt} onAnswer={call.respondToApproval} />;
  }
  if (call.interrupt) {
    return <Question text={(call.interrupt.payload as Interrupt).message} onAnswer={call.resume} />;
  }
  return <pre>{`${call.toolName}: ${JSON.stringify(call.result) ?? "…"}`}</pre>;
}

function Composer() {
  return (
    <ComposerPrimitive.Root>
      <ComposerPrimitive.Input placeholder="Type a message..." />
      <AuiIf condition={({ thread }) => !thread.isRunning}>
        <ComposerPrimitive.Send>Send</ComposerPrimitive.Send>
      </AuiIf>
      <AuiIf condition={({ thread }) => thread.isRunning}>
        <ComposerPrimitive.Cancel>Stop</ComposerPrimitive.Cancel>
      </AuiIf>
    </ComposerPrimitive.Root>
  );
}

function UserMessage() {
  return (
    <MessagePrimitive.Root className="user">
      <MessagePrimitive.Parts />
      <ActionBarPrimitive.Edit>Edit</ActionBarPrimitive.Edit>
    </MessagePrimitive.Root>
  );
}

function EditComposer() {
  return (
    <ComposerPrimitive.Root>
      <ComposerPrimitive.Input aria-label="Edited message" />
      <ComposerPrimitive.Send>Save</ComposerPrimitive.Send>
    </ComposerPrimitive.Root>
  );
}

function AssistantMessage() {
  return (
    <MessagePrimitive.Root className="assistant">
      <MessagePrimitive.Parts components={{ tools: { Fallback: ToolCall } }} />
      <MessagePrimitive.Error>
        <ErrorPrimitive.Message role="alert" />
      </MessagePrimitive.Error>
      <ActionBarPrimitive.Reload>Regenerate</ActionBarPrimitive.Reload>
    </MessagePrimitive.Root>
  );
}

function Shop() {
  useAssistantTool(SET_TITLE);
  return (
    <ThreadPrimitive.Root>
      <ThreadPrimitive.Messages components={{ UserMessage, EditComposer, AssistantMessage }} />
      <Composer />
    </ThreadPrimitive.Root>
  );
}

show(
  <Chat url={`${perdureUrl}/api/agents/assistant/ag-ui`} threadId={threadId} headers={headers}>
    <Shop />
  </Chat>,
);
