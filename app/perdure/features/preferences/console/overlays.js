// Instructions that follow an agent's own, for one person or for the whole tenant.

import { get, put } from "../../../console/static/api.js";
import { agentSections } from "../../../console/static/extensions.js";
import { form, textarea } from "../../../console/static/forms.js";
import { revisable } from "../../../console/static/revisable.js";
import { section, toast } from "../../../console/static/widgets.js";

/** @param {AgentContext} context */
async function overlay({ route, reload }, scope, title, help) {
  const address = `${route}/overlays/${scope}`;
  const stored = async () => (await get(address)).instructions;
  const control = textarea("instructions", { value: await stored(), rows: 3, ariaLabel: title });
  const text = revisable(address, control);
  const save = async ({ instructions }) => {
    text.requireSeen(await stored());
    await put(address, { instructions });
    text.saved();
    toast("Saved.");
    await reload();
  };
  return section(title, help, null, form(text.element, "Save", save, { kind: "plain" }));
}

/** @param {AgentContext} context */
function overlays(context) {
  const follows = "Follows the agent's instructions in";
  return Promise.all([
    context.me.admin && overlay(context, "tenant", "For everyone", `${follows} every run in this tenant.`),
    overlay(context, "user", "For you", `${follows} your own runs.`),
  ]);
}

agentSections.add({ name: "overlays", tab: "instructions", order: 20, show: overlays });
