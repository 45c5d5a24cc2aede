// Instructions that follow an agent's own, for one person or for the whole tenant.

import { get, put, requireUnchanged } from "../../../console/static/api.js";
import { agentSections } from "../../../console/static/extensions.js";
import { form, textarea } from "../../../console/static/forms.js";
import { section, toast } from "../../../console/static/widgets.js";

async function overlay(route, scope, title, help) {
  const address = `${route}/overlays/${scope}`;
  let seen = await get(address);
  const text = textarea("instructions", { value: seen.instructions, rows: 3, ariaLabel: title });
  const save = async (values) => {
    await requireUnchanged(address, seen);
    await put(address, values);
    seen = await get(address);
    toast("Saved.");
  };
  return section(title, help, null, form(text, "Save", save, { kind: "plain" }));
}

function overlays({ route, me }) {
  const follows = "Follows the agent's instructions in";
  return Promise.all([
    me.admin && overlay(route, "tenant", "For everyone", `${follows} every run in this tenant.`),
    overlay(route, "user", "For you", `${follows} your own runs.`),
  ]);
}

agentSections.add({ name: "overlays", tab: "instructions", order: 20, show: overlays });
