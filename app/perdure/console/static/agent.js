// One agent, tab by tab.

import { origin, problems } from "./agents.js";
import { get, remove } from "./api.js";
import { automationRow } from "./automations.js";
import { h, icon, path } from "./dom.js";
import { filesTab } from "./files.js";
import { deleteButton } from "./forms.js";
import { instructionsTab, versionsTab } from "./instructions.js";
import { memoriesTab } from "./memories.js";
import { runTable } from "./runs.js";
import { sharing } from "./sharing.js";
import { toolsTab, skillsTab } from "./skills.js";
import { taskRow } from "./tasks.js";
import { vaultTab } from "./vault.js";
import { dotted, empty, nothing, page, paged, region, section } from "./widgets.js";

const TABS = new Map([
  ["work", ["Work", workTab]],
  ["instructions", ["Instructions", instructionsTab]],
  ["versions", ["Versions", versionsTab]],
  ["tools", ["Tools", toolsTab]],
  ["skills", ["Skills", skillsTab]],
  ["files", ["Files", filesTab]],
  ["memories", ["Memories", memoriesTab]],
  ["vault", ["Vault", vaultTab]],
  ["sharing", ["Sharing", sharingTab]],
]);

export async function agentPage({ id, tab, me, reload: reloadPage }) {
  const route = path`agents/${id}`;
  const [agent, wrong] = await Promise.all([get(route), problems(me, id)]);
  const current = TABS.has(tab) ? tab : "work";
  const links = [...TABS].map(([name, [label]]) =>
    h("a", { href: `#/${route}/${name}`, ariaCurrent: name === current ? "page" : null }, label),
  );
  const edits = me.admin || agent.level !== "use";
  const content = region(async (reload) =>
    TABS.get(current)[1]({ agent, route, me, edits, reload, reloadPage }),
  );
  const discard = async () => {
    await remove(route);
    location.hash = "#/agents";
  };
  const actions = [
    agent.level === "own" &&
      deleteButton(
        "this agent",
        "Its versions and sharing go with it, and its runs stop. Its threads stay.",
        discard,
      ),
    h("a.button.primary", { href: path`#/chat?agent=${id}` }, icon("chat"), "Chat"),
  ];
  const about = [
    agent.description,
    dotted(h("code", agent.id), agent.model, origin(agent), agent.creator),
  ];
  return page(
    agent.name,
    about,
    actions,
    wrong,
    h("nav.tabs", { ariaLabel: "Agent" }, links),
    content,
  );
}

async function workTab({ agent, me, reload }) {
  const query = { agent: agent.id, limit: 10 };
  const lists = await Promise.all([
    paged("tasks", query, { row: (task) => taskRow(task, me, reload) }),
    paged("automations", query, { row: (automation) => automationRow(automation, reload) }),
    runTable(query),
  ]);
  if (!lists.some(Boolean))
    return empty("runs", "No work yet", "Its tasks, automations and runs will be listed here.");
  return ["Tasks", "Automations", "Runs"].map(
    (title, index) => lists[index] && section(title, null, null, lists[index]),
  );
}

function sharingTab({ agent, route }) {
  if (!agent.stored)
    return nothing(
      "This agent is a file of the project: everyone may use it, and nobody can edit it here.",
    );
  if (agent.level !== "own")
    return nothing(
      `${agent.creator} lets you ${agent.level} this agent. Only they or an admin can share it.`,
    );
  return section(
    "People",
    "Removing someone applies at once.",
    null,
    sharing(route, { use: "Can use", edit: "Can edit" }),
  );
}
