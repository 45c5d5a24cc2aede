// This person's secrets, and which of them an agent may use. A value is never shown.

import { all, put, remove } from "./api.js";
import { h, path } from "./dom.js";
import { when } from "./format.js";
import { ask, checkbox, deleteButton, field, input, textarea } from "./forms.js";
import { button, dotted, iconButton, item, nothing, section } from "./widgets.js";

const value = () =>
  field(
    "Value",
    input("value", { type: "password", required: true, autocomplete: "new-password" }),
  );

export async function vaultTab({ agent, edits, reload }) {
  const secrets = await all("vault");
  const save = (name, body) => put(path`vault/${name}`, body).then(reload);
  const assign = ({ name, agents = [], lend = [] }, given, lent, more) => {
    const set = (ids, on) => [...ids.filter((id) => id !== agent.id), ...(on ? [agent.id] : [])];
    return save(name, { agents: set(agents, given), lend: set(lend, lent), ...more });
  };
  const row = (secret) => {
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
          textarea("urls", { value: secret.urls.join("\n"), spellcheck: false }),
          "For every stored agent that has it. One that would send it elsewhere runs without it.",
        ),
        "Save",
        ({ urls }) => assign(secret, given, lent, { urls: urls.match(/\S+/g) ?? [] }),
      );
    return item(
      h("code", secret.name),
      dotted(use, ["Changed ", when(secret.updatedAt)]),
      given && agent.stored && button("Addresses", addresses, { kind: "quiet" }),
      given &&
        edits &&
        button(lent ? "Stop lending" : "Lend", () => assign(secret, true, !lent), {
          kind: "quiet",
        }),
      button(given ? "Unassign" : "Assign", () => assign(secret, !given, false)),
      iconButton(`Replace ${secret.name}`, "edit", () =>
        ask(`Replace ${secret.name}`, value(), "Replace", (values) => save(secret.name, values)),
      ),
      deleteButton(secret.name, "Every agent that has it loses it.", () =>
        remove(path`vault/${secret.name}`).then(reload),
      ),
    );
  };
  const add = () => {
    const fields = [
      field("Name", input("name", { required: true, placeholder: "API_TOKEN" })),
      value(),
      edits && checkbox("lent", "Lend it to everyone who uses this agent"),
    ];
    ask("Add a secret", fields, "Add", ({ name, value, lent }) => {
      if (secrets.some((secret) => secret.name === name.trim()))
        throw new Error("You already have a secret of this name.");
      return assign({ name: name.trim() }, true, lent, { value });
    });
  };
  const help =
    "Tools and MCP servers can use a secret that is assigned. The model never sees its value.";
  const listed = secrets.length
    ? h(".list.card", secrets.map(row))
    : nothing("You have no secrets.");
  return section("Your secrets", help, button("Add a secret", add, { symbol: "plus" }), listed);
}
