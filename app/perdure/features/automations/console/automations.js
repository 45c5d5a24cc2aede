// Runs on a schedule.

import { all, newId, post, remove } from "../../../console/static/api.js";
import { h, path } from "../../../console/static/dom.js";
import { agentSections, pages } from "../../../console/static/extensions.js";
import { when } from "../../../console/static/format.js";
import {
  ask,
  deleteButton,
  dialog,
  field,
  input,
  textarea,
} from "../../../console/static/forms.js";
import {
  agentChoices,
  agentLink,
  badge,
  button,
  dotted,
  empty,
  item,
  nothing,
  page,
  paged,
  region,
  reloadOnChange,
  section,
  select,
} from "../../../console/static/widgets.js";

const ICON = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M12 7v5l3 2";

function automationRow(automation, changed) {
  const route = path`automations/${automation.id}`;
  const { status, cron, at, nextAt } = automation;
  const history = () =>
    dialog(
      "History",
      region(() =>
        paged(`${route}/history`, {}, { row: firingRow, none: nothing("It has not fired yet.") }),
      ),
    );
  return item(
    [automation.input, badge(status, status === "active" ? "good" : "plain")],
    dotted(
      agentLink(automation.agent),
      cron ? [h("code", cron), ` ${automation.timezone}`] : ["Once, ", when(at)],
      cron && status === "active" && ["Next ", when(nextAt)],
    ),
    button("History", history, { kind: "quiet" }),
    status === "active" && button("Pause", () => post(`${route}/pause`).then(changed)),
    status === "paused" && button("Resume", () => post(`${route}/resume`).then(changed)),
    deleteButton("this automation", "Its history goes with it. Its threads stay.", () =>
      remove(route).then(changed),
    ),
  );
}

const firingRow = ({ firedAt, status, reason, runId }) =>
  item(
    [when(firedAt), badge(status)],
    reason && h("p.muted", reason),
    runId && h("a", { href: path`#/runs/${runId}` }, "View run"),
  );

async function newAutomation(created) {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const cron = field(
    "Cron",
    input("cron", { placeholder: "0 9 * * 1-5" }),
    "Minute, hour, day, month, weekday.",
  );
  const at = field("Date and time", input("at", { type: "datetime-local" }));
  const repeats = select({ cron: "Repeatedly", at: "Once" }, { name: "kind" });
  repeats.onchange = () => {
    for (const each of [cron, at]) {
      const control = each.querySelector("input");
      control.required = control.name === repeats.value;
      each.hidden = !control.required;
    }
  };
  repeats.onchange();
  const fields = [
    field("What should the agent do?", textarea("input", { required: true })),
    h(
      ".fields",
      field("Agent", select(agentChoices(await all("agents")), { name: "agent" })),
      field("When", repeats),
    ),
    h(".fields", cron, at, field("Time zone", input("timezone", { value: zone, required: true }))),
  ];
  const id = newId();
  ask("New automation", fields, "Create automation", ({ kind, agent, input, timezone, ...times }) =>
    post("automations", { id, agent, input, timezone, [kind]: times[kind] }).finally(created),
  );
}

function automationsPage({ signal }) {
  const none = empty(
    ICON,
    "No automations yet",
    "An automation runs an agent on a schedule, or once at a time that you choose.",
  );
  const list = region((reload) =>
    paged("automations", {}, { row: (each) => automationRow(each, reload), none }),
  );
  reloadOnChange(list, "automations", signal);
  const create = button("New automation", () => newAutomation(list.reload), {
    kind: "primary",
    symbol: "plus",
  });
  return page("Automations", null, create, list);
}

async function automationsOfAgent({ agent, reload }) {
  const row = (automation) => automationRow(automation, reload);
  const list = await paged("automations", { agent: agent.id, limit: 10 }, { row });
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
