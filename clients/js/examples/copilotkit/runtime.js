import { CopilotRuntime } from "@copilotkit/runtime/v2";
import { PerdureAgent } from "@perdure/client";
import { perdureRuntimeOptions } from "@perdure/client/copilotkit/runtime";

const url = `${process.env.PERDURE_URL ?? "http://localhost:8000"}/api/agents/assistant/ag-ui`;
const agents = { default: new PerdureAgent({ url }) };
export const runtime = new CopilotRuntime(perdureRuntimeOptions({ agents }));
