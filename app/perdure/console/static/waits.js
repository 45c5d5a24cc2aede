// Calls that wait for a signal, a time or a person, and what they have done so far.

import { post } from "./api.js";
import { h, icon, path } from "./dom.js";
import { pages } from "./extensions.js";
import { clock, when } from "./format.js";
import { ask, editor, field, jsonIn } from "./forms.js";
import { agentLink, badge, button, dotted, empty, liveList, page, threadLink } from "./widgets.js";

const ICON = "M7 4h10M7 20h10M8 4c0 5 8 11 8 16M16 4c0 5-8 11-8 16";
/** @type {Record<Api["Action"]["status"], [string, string]>} */
const ACTION_STATES = {
  planned: ["Not begun", "plain"],
  started: ["Running", "busy"],
  unknown: ["Outcome unknown", "warn"],
  waiting: ["Waiting", "warn"],
  done: ["Done", "good"],
  failed: ["Failed", "bad"],
  timed_out: ["Timed out", "bad"],
};

/** What follows "Waits for". `name` may be withheld. */
export function awaitedInWords({ kind, name, approvers = "" }) {
  const [code, by] = [name && [" ", h("code", name)], approvers && ` from ${approvers}`];
  return {
    sleep: ["the end of the pause", code],
    signal: ["the signal", code],
    approval: ["approval", name && [" of", code], by],
    question: ["an answer to a question", by],
    unknown_outcome: ["word", by, " on whether the action", code, " happened"],
    delegate: "its delegate",
  }[kind];
}

/** @param {Api["Action"][]} actions */
export const actionList = (actions) =>
  actions.length > 0 &&
  h(
    "ol.steps",
    { ariaLabel: "Actions" },
    actions.map(({ name, status }) => h("li", h("code", name), badge(...ACTION_STATES[status]))),
  );

/** `changed` is called after a change, and is false for someone who may make none. @param {Api["Wait"]} wait */
export function waitCard(wait, me, changed, context = []) {
  const stop = () =>
    ask(
      `Stop ${wait.tool}?`,
      h("p", "It will not go on, nor will other calls of its run. What it has done stays done."),
      "Stop it",
      () => post(path`runs/${wait.runId}/cancel`).finally(changed),
      "danger",
    );
  const signal = (key) =>
    ask(
      `Send the signal ${key}`,
      field("Payload, as JSON", editor("payload", "{}", 5), "Every call that waits for it goes on."),
      "Send",
      async ({ payload }) => {
        const { first } = await post(path`signals/${key}`, jsonIn(payload)).finally(changed);
        if (!first) throw new Error("This signal had been sent already, and that one stands.");
      },
    );
  const reason = (awaited) =>
    h("p", "Waits for ", awaitedInWords(awaited), awaited.until && [", until ", clock(awaited.until)], ".");
  const signals = me.admin ? wait.waitsFor.filter(({ kind }) => kind === "signal") : [];
  const title = `${wait.tool} ${wait.waitsFor.length ? "is waiting" : "is going on"}`;
  return h(
    ".wait.card",
    { role: "group", ariaLabel: title },
    h("h2", icon(ICON), h("span", title)),
    dotted(...context),
    wait.waitsFor.map(reason),
    actionList(wait.actions),
    h("details.fold", h("summary", "Arguments"), h("pre", JSON.stringify(wait.arguments, null, 2))),
    changed &&
      h(
        ".row.end",
        button("Stop waiting", stop, { kind: "quiet" }),
        signals.map(({ name }) =>
          button(signals.length > 1 ? `Send ${name}` : "Send the signal", () => signal(name)),
        ),
      ),
  );
}

/** @param {PageContext} context */
function waitsPage({ me, signal }) {
  /** @param {Api["Wait"]} wait */
  const row = (wait) =>
    waitCard(wait, me, list.reload, [
      agentLink(wait.agent),
      threadLink(wait.threadId),
      h("a", { href: path`#/runs/${wait.runId}` }, "Run"),
      wait.user !== me.id && `For ${wait.user}`,
      when(wait.createdAt),
    ]);
  const help = "A call that waits for a signal, a time or an approver is listed here.";
  const none = empty(ICON, "Nothing is waiting", help);
  const list = liveList("waits", {}, { row, container: h(".stack"), none, signal });
  return page("Waits", null, null, list);
}

pages.add({ name: "waits", order: 65, label: "Waits", symbol: ICON, show: waitsPage });
