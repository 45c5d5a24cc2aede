// The audit log: who ran, approved, shared or changed what.

import { h, path } from "./dom.js";
import { pages } from "./extensions.js";
import { clock, words } from "./format.js";
import { input } from "./forms.js";
import { button, dotted, empty, item, liveList, page } from "./widgets.js";

const ICON = "M12 3l7 3v6c0 4-3 7.5-7 9-4-1.5-7-5-7-9V6zM9 12l2 2 4-4";
const PLACES = { run: "runs", thread: "chat", agent: "agents" };
const MADE_UP_ID = /^[\da-f-]{32,36}$/;

function linkTo(noun, id) {
  if (!(noun in PLACES)) return !MADE_UP_ID.test(id) && h("code", id);
  return h("a", { href: path`#/${PLACES[noun]}/${id}` }, noun === "agent" ? id : words(noun));
}

function detail([name, value]) {
  const noun = name.replace(/Id$/, "");
  if (value === null || value.length === 0) return null;
  if (noun in PLACES) return linkTo(noun, value);
  const label = words(name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
  const text = (part) => (typeof part === "string" ? part : JSON.stringify(part));
  return `${label}: ${[value].flat().map(text).join(", ")}`;
}

/** @param {PageContext} context */
function auditPage({ signal }) {
  const user = input("user", { type: "search", ariaLabel: "User", placeholder: "User" });
  const [filters, chosen] = [h(".row", user), { action: "" }];
  const inWords = (action) => words(action.replace(".", ": "));
  const showOnly = (action) => {
    chosen.action = action;
    const clear = action && button(inWords(action), () => showOnly(""), { symbol: "close" });
    filters.replaceChildren(...(clear ? [clear, user] : [user]));
    return list.reload();
  };
  /** @param {Api["AuditEntry"]} entry */
  const row = ({ user: by, action, target, details, createdAt }) =>
    item(
      [h("strong", inWords(action)), ` by ${by}`],
      dotted(clock(createdAt), linkTo(action.split(".")[0], target), ...Object.entries(details).map(detail)),
      button("Only these", () => showOnly(action), { kind: "quiet" }),
    );
  const query = () => ({ user: user.value.trim(), action: chosen.action });
  const none = empty(ICON, "No entries", "Runs, decisions, sharing and changes are recorded here.");
  const list = liveList("audit", query, { row, none, signal });
  user.oninput = list.reload;
  return page("Audit log", null, filters, list);
}

pages.add({
  name: "audit",
  order: 95,
  label: "Audit log",
  symbol: ICON,
  shownTo: (me) => me.admin,
  show: auditPage,
});
