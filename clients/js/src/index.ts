export { PerdureAgent, type PerdureAgentConfig } from "./agent.js";
export { PerdureError } from "./errors.js";
export type { components, operations, paths } from "./openapi.js";
