// Where a browser lands after a sign-in to an MCP server, to finish it with the person's own key.

import { post } from "../../../console/static/api.js";
import { pages } from "../../../console/static/extensions.js";
import { empty } from "../../../console/static/widgets.js";

async function show({ query }) {
  const { server } = await post("mcp/sign-ins", { callbackUrl: query.callbackUrl ?? "" });
  return empty("M5 13l4 4L19 7", `You are signed in to ${server}`, "You can close this page.");
}

pages.add({ name: "mcp-sign-in", label: "Sign in", unlisted: true, show });
