// A person's sign-ins to MCP servers, and where a browser lands to finish one with their own key.

import { post, remove } from "../../../console/static/api.js";
import { h, path } from "../../../console/static/dom.js";
import { pages } from "../../../console/static/extensions.js";
import { ask } from "../../../console/static/forms.js";
import { agentLink, badge, button, dotted, empty, item, liveList, page } from "../../../console/static/widgets.js";

const ICON = "M4 15a4 4 0 1 0 8 0a4 4 0 1 0-8 0M11 12l8-8M16 7l3 3";

/** @param {PageContext} context */
async function finish({ query }) {
  const { server } = await post("mcp/sign-ins", { callbackUrl: query.callbackUrl ?? "" });
  history.replaceState(null, "", "#/sign-ins"); // The address works once, so a reload would fail.
  const done = empty("M5 13l4 4L19 7", `You are signed in to ${server}`, "You can close this page.");
  return page("Sign-ins", null, null, done);
}

/** @param {PageContext} context */
function signInsPage({ signal }) {
  /** @param {Api["McpSignIn"]} signIn */
  const row = ({ id, server, host, agent, status, scopes }) => {
    const signOut = () =>
      ask(
        `Sign out of ${server}?`,
        h("p", "Agents can no longer use it as you. One that needs it will ask you to sign in again."),
        "Sign out",
        () => remove(path`mcp/sign-ins/${id}`).finally(list.reload),
        "danger",
      );
    return item(
      [h("strong", server), badge(status, status === "active" ? "good" : "warn")],
      dotted(
        host,
        agent && ["Only for ", agentLink(agent)],
        scopes.length > 0 && `Allows: ${scopes.join(", ")}`,
        status === "expired" && "You will be asked again when an agent needs it",
      ),
      button("Sign out", signOut),
    );
  };
  const none = empty(ICON, "No sign-ins yet", "An agent asks you when one of its servers needs one.");
  const list = liveList("mcp/sign-ins", {}, { row, none, signal });
  return page("Sign-ins", "The MCP servers that agents may use as you.", null, list);
}

pages.add({ name: "sign-ins", order: 85, label: "Sign-ins", symbol: ICON, show: signInsPage });
pages.add({ name: "mcp-sign-in", label: "Sign in", unlisted: true, show: finish });
