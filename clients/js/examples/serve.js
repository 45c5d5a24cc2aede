// Serves both pages, and CopilotKit's runtime at /copilot.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, extname, join } from "node:path";
import { createCopilotNodeListener } from "@copilotkit/runtime/v2/node";
import { runtime } from "./copilotkit/runtime.js";

const { PORT = "3000", PERDURE_URL = "http://localhost:8000" } = process.env;
const APPS = ["assistant-ui", "copilotkit"];
const TYPES = new Map([
  [".js", "text/javascript"],
  [".css", "text/css"],
]);
const copilot = createCopilotNodeListener({ runtime, basePath: "/copilot" });

/** @param {string} app */
const pageOf = (app) => `<!doctype html>
<meta charset="utf-8"><title>${app}</title><link rel="icon" href="data:,">
${app === "copilotkit" ? '<link rel="stylesheet" href="copilotkit.css">' : ""}
<link rel="stylesheet" href="style.css">
<main data-perdure-url="${PERDURE_URL}"></main>
<script type="module" src="${app}.js"></script>`;

createServer(async (request, response) => {
  const path = request.url ?? "/";
  if (path.split("/")[1] === "copilot") return copilot(request, response);
  const name = basename(path);
  if (APPS.includes(name)) return response.setHeader("content-type", "text/html").end(pageOf(name));
  const file = await readFile(join(import.meta.dirname, "dist", name)).catch(() => undefined);
  const type = TYPES.get(extname(name)) ?? "application/octet-stream";
  response.writeHead(file ? 200 : 404, { "content-type": type }).end(file);
}).listen(Number(PORT), "127.0.0.1", () => {
  for (const app of APPS) console.log(`http://localhost:${PORT}/${app}`);
});
