// Runs on a schedule.

import { post, remove } from "../../../console/static/api.js";
import { h, path } from "../../../console/static/dom.js";
import { agentSections, needCards, pages } from "../../../console/static/extensions.js";
import { clock } from "../../../console/static/format.js";
import { deleteButton, dialog } from "../../../console/static/forms.js";
import {
  agentLink,
  badge,
  button,
  dotted,
  empty,
  item,
  liveList,
  nothing,
  notice,
  page,
  paged,
  section,
} from "../../../console/static/widgets.js";
import { editAutomation, firings, newAutomation } from "./schedule-form.js";

const ICON = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M12 7v5l3 2";
/** @type {Record<Api["Trouble"]["kind"], [string, string]>} */
const TROUBLES = {
  no_agent: ["No agent", ""],
  refused: ["Cannot start", "Its last run could not start. "],
  failed: ["Failing", "Its last run failed. "],
};

const runLink = (id) => id && h("a", { href: path`#/runs/${id}` }, "View run");

/** @param {Api["Automation"]} automation */
function automationRow(automation, me, changed) {
  const route = path`automations/${automation.id}`;
  const { status, cron, at, timezone, trouble } = automation;
  /** @param {Api["Firing"]} firing */
  const row = ({ firedAt, status, reason, runId }) =>
    item([clock(firedAt, timezone), badge(status)], reason && h("p.muted", reason), runLink(runId));
  const history = () =>
    dialog("History", liveList(`${route}/history`, {}, { row, none: nothing("It has not fired yet.") }));
  const active = trouble ? badge(TROUBLES[trouble.kind][0], "bad") : badge(status, "good");
  const detail = [
    dotted(
      trouble?.kind === "no_agent" ? automation.agent : agentLink(automation.agent),
      automation.user !== me.id && `For ${automation.user}`,
      cron ? h("span", { title: cron }, automation.inWords) : ["Once, ", clock(at, timezone)],
      timezone.replaceAll("_", " "),
    ),
    cron && firings(automation.upcoming, timezone),
    trouble && notice("bad", TROUBLES[trouble.kind][1], trouble.message, " ", runLink(trouble.runId)),
  ];
  const mayEdit = status !== "finished" && automation.user === me.id;
  return item(
    [automation.input, status === "active" ? active : badge(status)],
    detail,
    button("History", history, { kind: "quiet" }),
    mayEdit && button("Edit", () => editAutomation(automation, changed)),
    status === "active" && button("Pause", () => post(`${route}/pause`).finally(changed)),
    status === "paused" && button("Resume", () => post(`${route}/resume`).finally(changed)),
    deleteButton("this automation", "Its history goes with it. Its threads stay.", () =>
      remove(route).finally(changed),
    ),
  );
}

/** @param {PageContext} context */
function automationsPage({ me, signal }) {
  const none = empty(
    ICON,
    "No automations yet",
    "An automation runs an agent on a schedule, or once at a time that you choose.",
  );
  const row = (each) => automationRow(each, me, list.reload);
  const list = liveList("automations", {}, { row, none, signal });
  const create = button("New automation", () => newAutomation(list.reload), {
    kind: "primary",
    symbol: "plus",
  });
  return page("Automations", null, create, list);
}

/** @param {AgentContext} context */
async function automationsOfAgent({ agent, me, signal, reload }) {
  const row = (automation) => automationRow(automation, me, reload);
  const list = await paged("automations", { agent: agent.id, limit: 10 }, { row, signal });
  return list && section("Automations", null, null, list);
}

pages.add({
  name: "automations",
  order: 60,
  label: "Automations",
  symbol: ICON,
  show: automationsPage,
});
agentSections.add({ name: "automations", tab: "work", order: 20, show: automationsOfAgent });
needCards.add({
  name: "automation",
  plural: "automations in trouble",
  show: ({ need, me, changed }) => h(".card", automationRow(need, me, changed)),
});
