// A transcript on the page. Each view is made once and then updated, so streaming disturbs nothing.

import { attachment, externalLink, filesOf, nameOf } from "./attachments.js";
import { askedAbout, callDetails, callStatus, decisionsInWords, editedArguments } from "./calls.js";
import { arrange, fill, h, icon, keepFocus } from "./dom.js";
import { answerActions, sourceLinks } from "./extensions.js";
import { textOf } from "./format.js";
import { markdown } from "./markdown.js";
import { actionList } from "./waits.js";
import { button, iconButton, notice, toast } from "./widgets.js";

const WINDOW = 60; // Messages shown at first, and added by each "Show earlier".

/**
 * `update` takes a transcript and its state: `running`, `me`, `threadId`, `approvals`,
 * `waitingCalls`, `partings`, `showBranch` and, where the reader may revise, what revising.js gives.
 */
export function transcriptView() {
  const element = h(".transcript");
  let [views, first] = [new Map(), Infinity];
  let showEarlier;
  const earlier = button("Show earlier", () => showEarlier(), { kind: "more" });

  function update(transcript, state) {
    const messages = [...transcript.messages.values()];
    if (first >= messages.length) first = messages.length ? Math.max(messages.length - WINDOW, 0) : Infinity;
    showEarlier = () => {
      first = Math.max(first - WINDOW, 0);
      update(transcript, state);
    };
    const kept = new Map();
    const keep = (key, make) => kept.set(key, views.get(key) ?? make()).get(key);
    const keepArrows = (messageId, side) => {
      const parting = state.partings?.find((each) => each.messageId === messageId);
      if (parting) keep(`arrows/${state.partings.indexOf(parting)}`, arrowsView).update(parting, side, state);
    };
    for (const message of messages.slice(first)) {
      const { id, role, content } = message;
      const key = role === "user" ? [id, textOf(content), filesOf(content).map(nameOf)].join("/") : id;
      if (role === "assistant") keepArrows(id, role);
      const last = message === messages.at(-1);
      keep(key, () => VIEWS[role](message, state)).update(message, transcript, { ...state, last });
      if (role === "user") keepArrows(id, role);
    }
    keepArrows(null, "assistant");
    views = kept;
    const refocus = keepFocus();
    arrange(element, first > 0 && messages.length > 0 && earlier, [...views.values()]);
    refocus();
  }

  return Object.assign(element, { update });
}

const view = (element, update) => Object.assign(element, { update });

function arrowsView() {
  let go;
  const [back, place, on] = [
    iconButton("Previous version", "M14 7l-5 5 5 5", () => go(-1)),
    h("span.muted"),
    iconButton("Next version", "M10 7l5 5-5 5", () => go(1)),
  ];
  const element = h("div", { role: "group", ariaLabel: "Versions" }, back, place, on);
  return view(element, (/** @type {Api["Parting"]} */ { position, heads }, side, state) => {
    go = (step) => state.showBranch(heads[position + step]);
    element.className = `versions of-${side}`;
    back.ariaDisabled = position === 0 ? "true" : null;
    on.ariaDisabled = position === heads.length - 1 ? "true" : null;
    setText(place, `${position + 1} / ${heads.length}`);
  });
}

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
  return view(h("details.fold", h("summary", label), text), (message, _, state) => {
    setText(label, state.running && state.last ? "Thinking…" : "Reasoning");
    setText(text, message.content);
  });
}

function assistantView({ id: messageId }, { threadId, me }) {
  let current, regenerate, sources, actions;
  const [element, text, cards] = [h(".message.assistant"), markdown(), new Map()];
  const copy = iconButton("Copy", "copy", async () => {
    await navigator.clipboard.writeText(current.content);
    toast("Copied.");
  });
  const again = iconButton("Regenerate", "redo", () => regenerate(current));
  return view(element, (message, transcript, state) => {
    [current, regenerate] = [message, state.regenerate];
    again.hidden = !state.mayRevise?.(message);
    const streams = state.running && state.last && !message.calls.length;
    text.show(message.content, streams);
    for (const id of message.calls) {
      if (!cards.has(id)) cards.set(id, callView());
      cards.get(id).update(transcript.calls.get(id), transcript, state);
    }
    if (transcript.sources.has(message.id))
      sources ??= sourcesView(transcript.sources.get(message.id));
    const answered = !message.calls.length && !state.nested && !streams;
    if (answered)
      actions ??= h(".actions", navigator.clipboard && copy, again, answerActions.show({ threadId, messageId, me }));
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

function callView() {
  const [name, hint, status, body] = [h("code"), h("span.clip.muted"), h("span"), h(".call-body")];
  const details = h("details", h("summary", icon("tool"), name, hint, status), body);
  const [element, decided] = [h(".call.card"), h("p.decided.muted")];
  let shown, nested, label, failure;
  return view(element, (call, transcript, state) => {
    const [result, delegate] = [transcript.results.get(call.id), transcript.delegates.get(call.id)];
    const [asked, actions] = [askedAbout(call, state.approvals), transcript.actions.get(call.id)];
    const edited = editedArguments(call, result, asked);
    // A delegate's call has its own id behind a prefix.
    const goesOn = !result || state.running || state.waitingCalls.some((id) => call.id.endsWith(id));
    const [tone, text] = callStatus(result, asked, { running: state.running, goesOn });
    setText(name, call.name);
    setText(hint, (!result && transcript.progress.get(call.id)) || (edited ?? call.arguments).slice(0, 200));
    setText(status, text);
    setText(decided, decisionsInWords(asked, state.me).join("\n"));
    status.className = `badge ${tone}`;
    const parts = [call.arguments, result, edited, actions];
    if (parts.some((part, index) => part !== shown?.[index]))
      fill(body, actions && actionList(actions), callDetails(call, result, edited));
    shown = parts;
    if (delegate) {
      nested ??= transcriptView();
      label ??= h(".delegate", h("p.label", icon("agent"), delegate.name), nested);
      const { me, approvals, waitingCalls } = state;
      const running = state.running && !result;
      nested.update(delegate.transcript, { me, approvals, waitingCalls, running, nested: true });
    }
    if (delegate?.error) failure ??= notice("bad", delegate.error);
    arrange(element, details, decided.textContent && decided, label, failure);
  });
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const VIEWS = { user: userView, assistant: assistantView, reasoning: reasoningView };
