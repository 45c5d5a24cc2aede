// A transcript on the page. Each view is made once and then updated, so streaming disturbs nothing.

import { attachment, externalLink, filesOf } from "./attachments.js";
import { arrange, fill, h, icon } from "./dom.js";
import { sourceLinks } from "./extensions.js";
import { duration, pretty, textOf } from "./format.js";
import { markdown } from "./markdown.js";
import { button, iconButton, notice, toast } from "./widgets.js";

const WINDOW = 60; // Messages shown at first, and added by each "Show earlier".

/** `state` has `running`, `me` and, where the reader may revise, `mayRevise`, `edit` and `regenerate`. */
export function transcriptView() {
  const element = h(".transcript");
  let [views, first] = [new Map(), null];
  let showEarlier;
  const earlier = button("Show earlier", () => showEarlier(), { kind: "more" });

  element.update = (transcript, state) => {
    const messages = [...transcript.messages.values()];
    if (first === null || first >= messages.length) {
      first = messages.length ? Math.max(messages.length - WINDOW, 0) : null;
    }
    showEarlier = () => {
      first = Math.max(first - WINDOW, 0);
      element.update(transcript, state);
    };
    const kept = new Map();
    for (const message of messages.slice(first)) {
      const key = message.role === "user" ? `${message.id}/${textOf(message.content)}` : message.id;
      const view = views.get(key) ?? VIEWS[message.role](message);
      view.update(message, transcript, { ...state, last: message === messages.at(-1) });
      kept.set(key, view);
    }
    views = kept;
    arrange(element, first > 0 && earlier, [...views.values()]);
  };
  return element;
}

const view = (element, update) => Object.assign(element, { update });

function userView({ content }) {
  let edit;
  const actions = h(
    ".actions",
    iconButton("Edit", "edit", () => edit()),
  );
  const text = textOf(content);
  const author = h("small.author.muted");
  const element = h(
    ".message.user",
    author,
    filesOf(content).map(attachment),
    text && h(".bubble", text),
    actions,
  );
  return view(element, (message, _, state) => {
    edit = () => state.edit(message);
    actions.hidden = !state.mayRevise?.(message);
    setText(author, message.author ?? "");
    author.hidden = state.nested || !message.author || message.author === state.me.id;
  });
}

function reasoningView() {
  const [label, text] = [h("span"), h(".thought")];
  return view(h("details.reasoning", h("summary", label), text), (message, _, state) => {
    setText(label, state.running && state.last ? "Thinking…" : "Reasoning");
    setText(text, message.content);
  });
}

function assistantView() {
  let [current, regenerate, sources] = [];
  const [element, text, cards] = [h(".message.assistant"), markdown(), new Map()];
  const copy = iconButton("Copy", "copy", async () => {
    await navigator.clipboard.writeText(current.content);
    toast("Copied.");
  });
  const again = iconButton("Regenerate", "redo", () => regenerate(current));
  const actions = h(".actions", navigator.clipboard && copy, again);
  return view(element, (message, transcript, state) => {
    [current, regenerate] = [message, state.regenerate];
    again.hidden = !state.mayRevise?.(message);
    text.show(message.content);
    for (const id of message.calls) {
      if (!cards.has(id)) cards.set(id, callView());
      cards.get(id).update(transcript.calls.get(id), transcript, state);
    }
    if (transcript.sources.has(message.id))
      sources ??= sourcesView(transcript.sources.get(message.id));
    const answered = !message.calls.length && !state.nested && !(state.running && state.last);
    element.classList.toggle("last", state.last);
    arrange(
      element,
      message.content && text,
      sources,
      message.calls.map((id) => cards.get(id)),
      answered && actions,
    );
  });
}

const sourcesView = (sources) =>
  h(
    "ol.sources",
    { ariaLabel: "Sources" },
    sources.map(({ url, title }) => h("li", sourceLink(url, title || url))),
  );

function sourceLink(url, label) {
  const href = sourceLinks.all.map(({ addressOf }) => addressOf(url)).find(Boolean);
  return href ? h("a", { href }, label) : externalLink(url, label);
}

export const callDetails = (call, result) => [
  call && [h("h4", "Arguments"), h("pre", pretty(call.arguments))],
  result && [
    h("h4", "Result"),
    h("pre", pretty(textOf(result.content))),
    filesOf(result.content).map(attachment),
  ],
];

function callStatus(call, result, state) {
  if (result?.outcome === "unknown") return ["warn", "Outcome unknown"];
  if (result?.failed) return ["bad", "Failed"];
  if (result) return ["good", "durationMs" in result ? duration(result.durationMs) : "Done"];
  return state.running ? ["busy", "Running"] : ["warn", "Waiting"];
}

function callView() {
  const [name, hint, status, body] = [h("code"), h("span.clip.muted"), h("span"), h(".call-body")];
  const details = h("details", h("summary", icon("tool"), name, hint, status), body);
  const element = h(".call.card");
  let [shown, nested, label, failure] = [[]];
  return view(element, (call, transcript, state) => {
    const [result, delegate] = [transcript.results.get(call.id), transcript.delegates.get(call.id)];
    const [tone, text] = callStatus(call, result, state);
    setText(name, call.name);
    setText(hint, (!result && transcript.progress.get(call.id)) || call.arguments.slice(0, 200));
    setText(status, text);
    status.className = `badge ${tone}`;
    if (shown[0] !== call.arguments || shown[1] !== result) fill(body, callDetails(call, result));
    shown = [call.arguments, result];
    if (delegate) {
      nested ??= transcriptView();
      label ??= h(".delegate", h("h4", icon("agent"), delegate.name), nested);
      nested.update(delegate.transcript, { running: state.running && !result, nested: true });
    }
    if (delegate?.error) failure ??= notice("bad", delegate.error);
    arrange(element, details, label, failure);
  });
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const VIEWS = { user: userView, assistant: assistantView, reasoning: reasoningView };
