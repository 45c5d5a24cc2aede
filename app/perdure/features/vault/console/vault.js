// This person's secrets, and which of them an agent may use. A value is never shown.

import { all, patch, post, put, remove } from "../../../console/static/api.js";
import { h, path } from "../../../console/static/dom.js";
import { agentTabs } from "../../../console/static/extensions.js";
import { when } from "../../../console/static/format.js";
import {
  ask,
  checkbox,
  deleteButton,
  field,
  input,
  textarea,
} from "../../../console/static/forms.js";
import {
  button,
  dotted,
  iconButton,
  item,
  list,
  section,
} from "../../../console/static/widgets.js";

const value = () =>
  field(
    "Value",
    input("value", { type: "password", required: true, autocomplete: "new-password" }),
  );

const without = (urls, others) => urls.filter((each) => !others.includes(each));

/** @param {AgentContext} context */
async function vaultTab({ agent, edits, reload }) {
  const secrets = await all("vault");
  /** @param {Api["Secret"]} secret */
  const row = (secret) => {
    const route = path`vault/${secret.name}`;
    const assignment = route + path`/agents/${agent.id}`;
    const change = (body) => patch(assignment, body).finally(reload);
    const urls = secret.urlsByAgent[agent.id];
    const changeUrls = ({ urls: typed }) => {
      const wanted = typed.match(/\S+/g) ?? [];
      return change({ addUrls: without(wanted, urls), removeUrls: without(urls, wanted) });
    };
    const [given, lent] = [secret.agents.includes(agent.id), secret.lend.includes(agent.id)];
    const use = lent
      ? "Lent to all its users"
      : given
        ? "For your own runs"
        : "Not assigned to this agent";
    const addresses = () =>
      ask(
        `Where ${secret.name} may be sent`,
        field(
          "Addresses of MCP servers, one on each line",
          textarea("urls", { value: urls.join("\n"), spellcheck: false }),
          "If this agent would send it elsewhere, it runs without it.",
        ),
        "Save",
        changeUrls,
      );
    return item(
      h("code", secret.name),
      dotted(use, ["Changed ", when(secret.updatedAt)]),
      given && agent.stored && button("Addresses", addresses, { kind: "quiet" }),
      given &&
        edits &&
        button(lent ? "Stop lending" : "Lend", () => change({ lent: !lent }), { kind: "quiet" }),
      button(given ? "Unassign" : "Assign", () => (given ? remove : put)(assignment).finally(reload)),
      iconButton(`Replace ${secret.name}`, "edit", () =>
        ask(`Replace ${secret.name}`, value(), "Replace", (values) => put(route, values).then(reload)),
      ),
      deleteButton(secret.name, "Every agent that has it loses it.", () => remove(route).then(reload)),
    );
  };
  const add = () => {
    const fields = [
      field("Name", input("name", { required: true, placeholder: "API_TOKEN" })),
      value(),
      edits && checkbox("lent", "Lend it to everyone who uses this agent"),
    ];
    ask("Add a secret", fields, "Add", ({ name, value, lent }) => {
      const secret = { name: name.trim(), value, [lent ? "lend" : "agents"]: [agent.id] };
      return post("vault", secret).finally(reload);
    });
  };
  const help =
    "Tools and MCP servers can use a secret that is assigned. The model never sees its value.";
  const listed = list(secrets.map(row), "You have no secrets.");
  return section("Your secrets", help, button("Add a secret", add, { symbol: "plus" }), listed);
}

agentTabs.add({ name: "vault", order: 80, label: "Vault", show: vaultTab });
