"use client";

import {
  type AssistantRuntime,
  type ExternalStoreAdapter,
  useExternalStoreRuntime,
} from "@assistant-ui/react";
import { useEffect, useMemo, useRef, useSyncExternalStore } from "react";
import type { PerdureAgent } from "../agent.js";
import { Chat } from "./chat.js";

type PassedOn = "adapters" | "isDisabled" | "isSendDisabled" | "suggestions";

export interface PerdureRuntimeOptions extends Pick<ExternalStoreAdapter, PassedOn> {
  /** Told of each refused request and each failed run. */
  onError?: (error: Error) => void;
}

/** A runtime that shows the agent's thread as the server has it. Keep `agent` between renders. */
export function usePerdureRuntime(
  agent: PerdureAgent,
  { onError, ...options }: PerdureRuntimeOptions = {},
): AssistantRuntime {
  const chat = useMemo(() => new Chat(agent), [agent]);
  const store = useSyncExternalStore(chat.subscribe, chat.store, chat.store);
  const runtime = useExternalStoreRuntime({ ...options, ...store });
  const latestOnError = useRef(onError);
  useEffect(() => {
    latestOnError.current = onError;
  });
  useEffect(() => {
    const modelContext = () => runtime.thread.getModelContext();
    return chat.open({ modelContext, onError: (error) => latestOnError.current?.(error) });
  }, [chat, runtime]);
  return runtime;
}
