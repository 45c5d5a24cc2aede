// A switch on each of an agent's tools, for this person's own runs.

import { toolsSection } from "../../../console/static/agent-tabs.js";
import { get, put, remove } from "../../../console/static/api.js";
import { h, path } from "../../../console/static/dom.js";
import { agentTabs } from "../../../console/static/extensions.js";
import { checkbox } from "../../../console/static/forms.js";
import { item, toast } from "../../../console/static/widgets.js";

/** @param {AgentContext} context */
async function toolsWithSwitches({ agent }) {
  const off = await get("me/disabled-tools");
  const row = (name) => {
    let isOn = !off.tools.includes(name); // As the server has it.
    let saving = Promise.resolve(); // In turn, so that the last click is the one that lasts.
    const save = async (checked) => {
      try {
        await (checked ? remove : put)(path`me/disabled-tools/${name}`);
        isOn = checked;
      } catch (error) {
        toast(`${name} is still ${isOn ? "on" : "off"}. ${error.message}`, "bad");
      }
    };
    const onchange = ({ target }) => {
      const { checked } = target;
      const mine = (saving = saving.then(() => save(checked)));
      mine.then(() => mine === saving && (target.checked = isOn));
    };
    return item(checkbox(name, h("code", name), { checked: isOn, onchange }));
  };
  return toolsSection(agent, row, "Clear one to switch it off for your own runs, of every agent.");
}

agentTabs.override("tools", { show: toolsWithSwitches });
