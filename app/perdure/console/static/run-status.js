// What follows a thread's messages: how its run stands, and what that waits for.

/** @import { Conversation } from "./conversation.js" */
import { server } from "./api.js";
import { hesitate } from "./click-guard.js";
import { arrange, h, path } from "./dom.js";
import { cost, plural } from "./format.js";
import { interruptCard } from "./interrupts.js";
import { unknownOutcomeCard } from "./unknown-outcomes.js";
import { waitCard } from "./waits.js";
import { button, dotted, notice } from "./widgets.js";

/** The turn's open questions that this person may answer. @param {Conversation} conversation */
export function answerableIn({ running, otherBranch, interrupts, known }, me) {
  if (running || otherBranch || known.thread?.level === "view") return [];
  return interrupts.filter(({ metadata }) => me.admin || (metadata.requester ?? me.id) === me.id);
}

/** @param {Conversation} conversation @param {Api["Me"]} me */
export function runStatus(conversation, me) {
  const element = h(".run-status");
  const changed = () => conversation.refresh();
  let [made, layout] = [new Map(), ""];

  /** `revise` is as revising.js gives it, for someone who may. */
  function update(revise) {
    const { running, trouble, lastRun, notes, queued, known, otherBranch } = conversation;
    const earlier = made;
    made = new Map();
    const once = (key, make) => made.set(key, earlier.get(key) ?? make()).get(key);
    if (otherBranch) return arrange(element, once("branch", () => onOtherBranch(conversation)));

    const acts = known.thread?.level !== "view";
    const interrupts = running ? [] : conversation.interrupts;
    const ofWaits = known.answerable.filter(({ id }) =>
      known.waits.some(({ waitsFor }) => waitsFor.some((each) => each.approvalId === id)),
    );
    const own = [...ofWaits, ...answerableIn(conversation, me)];
    const others = interrupts.filter((asked) => !own.includes(asked));
    const unknown = acts && !running ? known.unknownOutcomes : [];
    const waits = known.waits.filter(({ waitsFor }) => waitsFor[0]?.kind !== "delegate");
    const error = conversation.error ?? lastRun?.error?.message;
    const cutShort = error || (lastRun?.status === "cancelled" && !revise?.hasAnswer);
    const retry = cutShort && lastRun && !interrupts.length && revise?.retry;
    arrange(
      element,
      queued.map((entry) => once(entry.id, () => queuedMessage(entry, me))),
      [...new Set([...notes, ...(lastRun?.metadata.warnings ?? [])])].map((note) =>
        once(note, () => notice("plain", note)),
      ),
      waits.map((wait) => once(JSON.stringify([wait, acts]), () => waitCard(wait, me, acts && changed))),
      unknown.map((call) => once(`unknown/${call.id}`, () => unknownOutcomeCard(call, changed))),
      own.map((asked) => once(asked.id, () => interruptCard(asked, me, changed))),
      others.map((asked) => once(`other/${asked.id}`, () => askedOfAnother(asked, me))),
      error && once(error, () => notice("bad", error)),
      retry && once(`retry/${lastRun.id}`, () => h(".row", button("Retry", retry, { symbol: "redo" }))),
      trouble && !server.down && once(trouble, () => notice("warn", `${trouble} Reconnecting…`)),
      running && once("working", () => h(".loading", { role: "status", ariaLabel: "Working" })),
      lastRun && once(`${lastRun.id}/${lastRun.status}`, () => runSummary(lastRun)),
    );
    // A card that stays may have moved into the place of one that has gone.
    const now = [...waits, ...unknown, ...own].map(({ id }) => id).join();
    if (now !== layout) hesitate(element);
    layout = now;
  }

  return Object.assign(element, { update });
}

const onOtherBranch = (conversation) =>
  notice(
    "plain",
    h("p", "This is another version of the thread. A message sent now goes on from here."),
    button("Back to the latest", () => conversation.showBranch()),
  );

/** @param {Api["QueuedMessage"]} entry */
const queuedMessage = ({ text, attachments, author }, me) =>
  h(
    ".message.user.queued",
    text && h(".bubble", text),
    dotted("Queued", attachments && plural(attachments, "file"), author !== me.id && author),
  );

/** @param {Api["Interrupt"]} interrupt */
const askedOfAnother = ({ message, metadata: { requester } }, me) =>
  notice("warn", message, requester && requester !== me.id && h("p", `It waits for ${requester}.`));

/** @param {Api["RunSummary"]} run */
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
