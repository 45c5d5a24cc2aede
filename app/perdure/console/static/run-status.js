// What follows a thread's messages: how its run stands, and what that waits for.

import { hesitate } from "./click-guard.js";
import { arrange, h, path } from "./dom.js";
import { cost, plural } from "./format.js";
import { interruptCard } from "./interrupts.js";
import { unknownOutcomeCard } from "./unknown-outcomes.js";
import { dotted, notice } from "./widgets.js";

export function runStatus(conversation, me, readOnly) {
  const element = h(".run-status");
  let [made, layout] = [new Map()];
  element.update = () => {
    const { running, offline, error, lastRun, interrupts, notes, queued } = conversation;
    const earlier = made;
    made = new Map();
    const once = (key, make) => made.set(key, earlier.get(key) ?? make()).get(key);
    const card = (asked) => {
      const requester = asked.metadata?.requester ?? me.id;
      return readOnly || (requester !== me.id && !me.admin)
        ? notice("warn", asked.message, requester !== me.id && h("p", `It waits for ${requester}.`))
        : interruptCard(asked, (run) => conversation.followRun(run?.runId));
    };
    const unknown = readOnly || running ? [] : conversation.unknownOutcomes;
    const settled = () => conversation.findUnknownOutcomes();
    arrange(
      element,
      queued.map((entry) =>
        once(entry, () =>
          h(".message.user.queued", h(".bubble", entry.text), h("small.muted", "Queued")),
        ),
      ),
      [...notes].map((note) => once(note, () => notice("plain", note))),
      unknown.map((call) => once(`unknown/${call.id}`, () => unknownOutcomeCard(call, settled))),
      interrupts.map((asked) => once(asked.id, () => card(asked))),
      error && once(error, () => notice("bad", error)),
      offline && once("offline", () => notice("warn", "The connection was lost. Reconnecting…")),
      running &&
        !offline &&
        once("working", () => h(".loading", { role: "status", ariaLabel: "Working" })),
      lastRun && once(lastRun.id, () => runSummary(lastRun)),
    );
    // A card that stays may have moved into the place of one that has gone.
    const now = [...unknown, ...interrupts].map(({ id }) => id).join();
    if (now !== layout) hesitate(element);
    layout = now;
  };
  return element;
}

const runSummary = ({ id, status, usage }) =>
  h(
    ".run-summary",
    { role: "status" },
    dotted(
      status === "cancelled" && "Stopped",
      plural(usage.totalTokens, "token"),
      usage.costUsd !== null && cost(usage.costUsd),
      h("a", { href: path`#/runs/${id}` }, "View run"),
    ),
  );
