import type { CopilotSseRuntimeOptions } from "@copilotkit/runtime/v2";
import type { PerdureAgent } from "../agent.js";
import { FOLLOW_HEADER } from "./follow-header.js";
import { PerdureRunner } from "./runner.js";

export interface PerdureRuntimeConfig {
  /** By the names that the page uses. All are on one server. */
  agents: Record<string, PerdureAgent>;
  /** The page's headers that are passed on to Perdure. `authorization` by default. */
  credentialHeaders?: string[];
}

/** Options for a `CopilotRuntime` that keeps nothing: history and identity are Perdure's. */
export function perdureRuntimeOptions({
  agents,
  credentialHeaders = ["authorization"],
}: PerdureRuntimeConfig): CopilotSseRuntimeOptions {
  const [anyAgent] = Object.values(agents);
  if (!anyAgent) throw new TypeError("agents must hold a PerdureAgent.");
  const runner = new PerdureRunner(anyAgent, credentialHeaders);
  return {
    agents,
    runner,
    identifyUser: (request) => runner.identify(request),
    forwardHeaders: { allow: [...credentialHeaders, FOLLOW_HEADER] },
  };
}
