// A switch on each of an agent's tools, for this person's own runs.

import { toolsSection } from "../../../console/static/agent-tabs.js";
import { get, put, remove } from "../../../console/static/api.js";
import { h, path } from "../../../console/static/dom.js";
import { agentTabs } from "../../../console/static/extensions.js";
import { checkbox } from "../../../console/static/forms.js";
import { item, toast } from "../../../console/static/widgets.js";

async function toolsWithSwitches({ agent, reload }) {
  const off = await get("me/disabled-tools");
  const row = (name) => {
    let saved = Promise.resolve(); // In turn, so that the last click is the one that lasts.
    const onchange = ({ target: { checked } }) => {
      saved = saved
        .then(() => (checked ? remove : put)(path`me/disabled-tools/${name}`))
        .catch((error) => {
          toast(error.message, "bad");
          reload();
        });
    };
    return item(checkbox(name, h("code", name), { checked: !off.tools.includes(name), onchange }));
  };
  return toolsSection(agent, row, "Clear one to switch it off for your own runs, of every agent.");
}

agentTabs.override("tools", { show: toolsWithSwitches });
