// The form for a new automation, or a change to one. It shows when that would fire.

import { all, get, newId, patch, post } from "../../../console/static/api.js";
import { h, path } from "../../../console/static/dom.js";
import { clock } from "../../../console/static/format.js";
import { ask, drafted, field, input, textarea } from "../../../console/static/forms.js";
import { explained } from "../../../console/static/refusals.js";
import { agentSelect, dotted, region, select } from "../../../console/static/widgets.js";

export const firings = (upcoming, timezone) =>
  upcoming.length > 0 && dotted(...upcoming.map((at, index) => [!index && "Next: ", clock(at, timezone)]));

function zoneSelect(value) {
  const zones = new Set(["UTC", value, ...Intl.supportedValuesOf("timeZone")]);
  const choices = new Map([...zones].sort().map((zone) => [zone, zone.replaceAll("_", " ")]));
  return select(choices, { name: "timezone", value });
}

/** As a datetime-local input takes it. Swedish dates are written as ISO's are. */
const onClockOf = (iso, timeZone) =>
  new Date(iso).toLocaleString("sv", { timeZone }).replace(" ", "T").slice(0, 16);

/** @param {Api["Automation"]} [known] */
async function scheduleFields(known) {
  const zone = zoneSelect(known?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone);
  const kind = select({ cron: "Repeatedly", at: "Once" }, { name: "kind", value: known?.at ? "at" : "cron" });
  const cron = input("cron", { placeholder: "0 9 * * 1-5", value: known?.cron });
  const at = input("at", { type: "datetime-local", value: known?.at && onClockOf(known.at, known.timezone) });
  const [cronField, atField] = [
    field("Cron", cron, "Minute, hour, day, month, weekday."),
    field("Date and time", at),
  ];
  const timing = () => ({ [kind.value]: (kind.value === "at" ? at : cron).value, timezone: zone.value });
  const preview = region(async () => {
    if (!timing()[kind.value].trim()) return null;
    return get("schedule", timing()).then(
      ({ inWords, upcoming }) => [inWords && h("p", inWords), firings(upcoming, zone.value)],
      (error) => h("small.doubt", explained(error, cron.form)),
    );
  });
  let typing;
  const show = () => {
    cron.required = atField.hidden = kind.value === "cron";
    at.required = cronField.hidden = !cron.required;
    clearTimeout(typing);
    typing = setTimeout(preview.reload, 300);
  };
  for (const control of [kind, cron, at, zone]) control.oninput = show;
  show();
  const fields = [
    field("What should the agent do?", textarea("input", { required: true, value: known?.input })),
    h(".fields", field("Agent", agentSelect(await all("agents"), known?.agent)), field("When", kind)),
    h(".fields", cronField, atField, field("Time zone", zone)),
    h("div", { role: "status" }, preview),
  ];
  return { fields, timing };
}

export async function newAutomation(created) {
  const { fields, timing } = await scheduleFields();
  // One for every try, since a try whose reply was lost may have worked.
  const id = input("id", { type: "hidden", value: newId() });
  ask("New automation", drafted("new-automation", fields, id), "Create automation", ({ id, agent, input }) =>
    post("automations", { id, agent, input, ...timing() }).finally(created),
  );
}

/** @param {Api["Automation"]} known */
export async function editAutomation(known, changed) {
  const { fields, timing } = await scheduleFields(known);
  const before = JSON.stringify(timing());
  // Only what was changed here, so that it undoes nothing that was changed elsewhere.
  const save = ({ agent, input }) =>
    patch(path`automations/${known.id}`, {
      ...(agent !== known.agent && { agent }),
      ...(input !== known.input && { input }),
      ...(JSON.stringify(timing()) !== before && timing()),
    }).finally(changed);
  ask("Edit automation", drafted(`automation/${known.id}`, fields), "Save", save);
}
