// Webhook deliveries that have not succeeded, for an admin.

import { post } from "../../../console/static/api.js";
import { h, path } from "../../../console/static/dom.js";
import { pages } from "../../../console/static/extensions.js";
import { clock, plural, when } from "../../../console/static/format.js";
import {
  badge,
  button,
  dotted,
  empty,
  item,
  liveList,
  notice,
  page,
  select,
  toast,
} from "../../../console/static/widgets.js";

const ICON = "M21 3L3 10l7 3 3 8zM10 13L21 3";
const STATUSES = { "": "Any status", pending: "Being tried", failed: "Given up" };

/** @param {Api["Delivery"]} delivery */
function deliveryRow({ id, type, host, status, attempts, error, data, ...times }, changed) {
  const resend = async () => {
    await post(path`webhooks/deliveries/${id}/resend`).finally(changed);
    toast("It is being sent. It leaves this list once it has arrived.");
  };
  return item(
    [h("code", type), badge(STATUSES[status], status === "failed" ? "bad" : "warn")],
    [
      dotted(
        `To ${host}`,
        when(times.createdAt),
        plural(attempts, "attempt"),
        times.nextAttemptAt && ["Next: ", clock(times.nextAttemptAt)],
        data.runId && h("a", { href: path`#/runs/${data.runId}` }, "Run"),
      ),
      error && notice("warn", error),
      h("details.fold", h("summary", "What it says"), h("pre", JSON.stringify(data, null, 2))),
    ],
    button("Send now", resend),
  );
}

/** @param {PageContext} context */
function deliveriesPage({ signal }) {
  const status = select(STATUSES, { ariaLabel: "Status" });
  const none = empty(ICON, "No deliveries to show", "One that has arrived is not kept.");
  const row = (delivery) => deliveryRow(delivery, list.reload);
  const list = liveList("webhooks/deliveries", () => ({ status: status.value }), { row, none, signal });
  status.onchange = list.reload;
  return page("Webhooks", "Deliveries that have not arrived yet.", status, list);
}

pages.add({
  name: "webhooks",
  order: 90,
  label: "Webhooks",
  symbol: ICON,
  shownTo: (me) => me.admin,
  show: deliveriesPage,
});
