// A tool call in words: how it stands, what people decided about it, and what it ran with.

import { attachment, filesOf } from "./attachments.js";
import { h } from "./dom.js";
import { duration, pretty, textOf, words } from "./format.js";

const REFUSALS = ["denied", "dismissed", "withdrawn"];

/** What was asked about a call, oldest first. @param {Api["Approval"][]} approvals */
export const askedAbout = (call, approvals = []) =>
  approvals
    .filter(({ toolCallId, metadata }) => toolCallId === call.id && metadata.tool === call.name)
    .reverse();

/** The arguments that an approver put in the place of the agent's, as text. */
export function editedArguments(call, result, asked) {
  const edited = result?.editedArgs ?? asked.findLast((each) => each.editedArgs)?.editedArgs;
  const text = edited && JSON.stringify(edited);
  return text && pretty(text) !== pretty(call.arguments) ? text : undefined;
}

/**
 * A tone and a label. `goesOn` tells whether a call with no result, or only a stand-in, still may.
 * @param {Api["Approval"][]} asked
 * @returns {[string, string]}
 */
export function callStatus(result, asked, { running, goesOn }) {
  const last = asked.at(-1);
  const waits = result?.outcome === "waiting";
  if (result?.outcome === "unknown") return ["warn", "Outcome unknown"];
  if (result && !result.failed && !waits)
    return ["good", result.durationMs === undefined ? "Done" : duration(result.durationMs)];
  if (last?.decision && REFUSALS.includes(last.decision)) return ["plain", words(last.decision)];
  if (last?.status === "expired") return ["plain", "Expired"];
  if (result?.failed) return ["bad", "Failed"];
  if (running && !waits) return ["busy", "Running"];
  return goesOn ? ["warn", "Waiting"] : ["plain", "Stopped"];
}

/** @param {Api["Approval"][]} asked @param {Api["Me"]} me */
export const decisionsInWords = (asked, me) =>
  asked.flatMap(({ decision, answeredBy, editedArgs, denialReason, reason, metadata }) => {
    if (!decision) return [];
    const settles = reason === "unknown_outcome" && decision === "answered";
    const what = settles ? `The action ${metadata.action} was settled` : words(decision);
    const by = answeredBy ? ` by ${answeredBy === me.id ? "you" : answeredBy}` : "";
    const how = editedArgs ? ", with edited arguments" : denialReason ? `: ${denialReason}` : "";
    return [what + by + how];
  });

const block = (title, text) => [h("p.label", title), h("pre", { tabIndex: 0 }, pretty(text))];

export const callDetails = (call, result, edited) => [
  edited && block("Arguments, as edited", edited),
  call && block(edited ? "The agent had asked for" : "Arguments", call.arguments),
  result && [
    block(result.outcome === "waiting" ? "What the agent was told" : "Result", textOf(result.content)),
    filesOf(result.content).map(attachment),
  ],
];
