"use client";

import { randomUUID } from "@ag-ui/client";
import {
  type ProxiedCopilotRuntimeAgent,
  useAgent,
  useCopilotKit,
} from "@copilotkit/react-core/v2";
import { useEffect } from "react";
import { finalize } from "rxjs";
import { PerdureAgent } from "../agent.js";
import { follow } from "../follow.js";
import { FOLLOW_HEADER } from "./follow-header.js";

/** Keeps a chat up to date with other tabs, other people's approvals and late results. */
export function useFollowedThread({ agentId }: { agentId?: string } = {}): void {
  const { copilotkit } = useCopilotKit();
  const { agent, isReady } = useAgent({ agentId, updates: [] });

  useEffect(() => {
    if (!isReady) return;
    const threadEvents = () => {
      copilotkit.applyHeadersToAgent(agent);
      return agent instanceof PerdureAgent
        ? agent.threadEvents()
        : throughRuntime(agent as ProxiedCopilotRuntimeAgent);
    };
    return follow(agent, threadEvents, () => copilotkit.connectAgent({ agent }));
  }, [agent, isReady, copilotkit]);
}

function throughRuntime(agent: ProxiedCopilotRuntimeAgent) {
  const reader = agent.clone();
  reader.headers[FOLLOW_HEADER] = "true";
  const input = { threadId: agent.threadId, runId: randomUUID(), state: {}, forwardedProps: {} };
  return reader
    .connect({ ...input, messages: [], tools: [], context: [] })
    .pipe(finalize(() => reader.abortController.abort())); // Unsubscribing leaves it open.
}
