// Chat: the threads, and the one that is open.

import { noAgents } from "./agents.js";
import { all, get, newId, patch, post, remove } from "./api.js";
import { composer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { arrange, fill, h, icon, keepFocus, path } from "./dom.js";
import { pages, threadActions } from "./extensions.js";
import { ask, deleteButton, field, input } from "./forms.js";
import { typedAnswer, takesTypedAnswer } from "./interrupts.js";
import { transcriptView } from "./messages.js";
import { recount } from "./needs-you.js";
import { revising } from "./revising.js";
import { answerableIn, runStatus } from "./run-status.js";
import { threadList } from "./thread-list.js";
import { agentChoices, agentLink, dotted, empty, iconButton, select } from "./widgets.js";

const LAST_AGENT = "perdure.agent";

/** @param {PageContext} context */
async function chatPage({ id, query, me, signal }) {
  /** @type {[Api["AgentSummary"][], Api["ThreadDetail"] | undefined]} */
  const [agents, thread] = await Promise.all([all("agents"), id && get(path`threads/${id}`)]);
  if (!thread && !agents.length) return noAgents();
  const named = (name) => agents.find((agent) => agent.id === name);
  const agent = thread
    ? named(thread.agent)
    : (named(query.agent) ?? named(localStorage.getItem(LAST_AGENT)) ?? agents[0]);
  const agentId = agent?.id ?? thread?.agent ?? "";
  if (!thread) localStorage.setItem(LAST_AGENT, agentId);

  let [frame, barShows, listedAfter] = [0, "", ""];
  const conversation = new Conversation(id ?? newId(), signal, () => {
    frame ||= requestAnimationFrame(draw);
  });
  conversation.known.thread = thread;
  const threads = threadList(me, conversation.threadId, agentId);
  const pane = conversationPane(conversation, agent, me);
  const bar = h("header.bar");
  const element = h(".chat", threads.element, bar, pane.elements);
  const showThreads = iconButton("Threads", "list", () => {
    if (element.classList.toggle("listing")) threads.focus();
  });
  showThreads.classList.add("narrow-only");
  threads.element.onclick = ({ target }) =>
    target instanceof Element && target.closest("a") && element.classList.remove("listing");

  function drawBar() {
    const { known, gone } = conversation;
    const { title, level, pinnedVersion } = known.thread ?? {};
    const shows = JSON.stringify([title, level, pinnedVersion, gone]);
    if (shows === barShows) return;
    if (barShows) threads.reload();
    barShows = shows;
    const changed = () => conversation.refresh(["thread"]);
    const refocus = keepFocus();
    const content = known.thread
      ? threadBar(known.thread, me, gone, changed)
      : agentPicker(agents, agentId);
    fill(bar, showThreads, content);
    refocus();
  }

  function draw() {
    frame = 0;
    if (signal.aborted) return;
    const { threadId, runId, lastRun, interrupts } = conversation;
    if (runId && !id) {
      history.replaceState(null, "", path`#/chat/${(id = threadId)}`);
      conversation.refresh(["thread"]);
    }
    drawBar();
    pane.draw();
    const state = lastRun && `${lastRun.id}/${interrupts.length}`;
    if (!state || state === listedAfter) return;
    listedAfter = state;
    Promise.allSettled([threads.reload(), recount()]);
  }

  draw();
  if (thread) conversation.watch();
  if (matchMedia("(pointer: fine)").matches) requestAnimationFrame(pane.focus);
  return element;
}

function agentPicker(agents, value) {
  const onchange = ({ target }) => (location.hash = path`#/chat?agent=${target.value}`);
  return [
    h("h1.unseen", "New chat"),
    select(agentChoices(agents), { ariaLabel: "Agent", value, onchange }),
  ];
}

/** @param {Api["ThreadDetail"]} thread @param {Api["Me"]} me */
function threadBar(thread, me, gone, changed) {
  const route = path`threads/${thread.id}`;
  const discard = async () => {
    await remove(route);
    location.hash = "#/chat";
  };
  const rename = () =>
    ask(
      "Rename this thread",
      field("Title", input("title", { value: thread.title, required: true, maxLength: 200 })),
      "Rename",
      (values) => patch(route, values).then(changed),
    );
  const titles = h(
    ".titles",
    h("h1.clip", thread.title || "Untitled"),
    dotted(
      agentLink(thread.agent),
      thread.pinnedVersion && `Pinned to version ${thread.pinnedVersion}`,
      thread.user !== me.id && thread.user,
    ),
  );
  if (gone) return titles;
  const owns = thread.level === "own";
  const label = "Runs of this thread";
  const href = path`#/runs?threadId=${thread.id}`;
  const actions = h(
    ".actions",
    owns && iconButton("Rename this thread", "edit", rename),
    h("a.button.quiet.bare", { href, ariaLabel: label, title: label }, icon("runs")),
    threadActions.show({ thread, route, me, changed }),
    owns && deleteButton("this thread", "Its messages and runs go with it, for everyone.", discard),
  );
  return [titles, actions];
}

/** @param {Conversation} conversation */
function whyClosed({ gone, otherBranch, known: { thread } }, agent) {
  if (gone) return "This thread was deleted, or is no longer shared with you.";
  if (thread?.level === "view") return `${thread.user} lets you view this thread.`;
  if (!agent) return `You can only read this thread: ${thread?.agent} is gone, or not shared with you.`;
  if (otherBranch && thread?.level !== "own") return "Only its owner can go on from this version.";
}

/**
 * @param {Conversation} conversation
 * @param {Api["AgentSummary"] | undefined} agent None if it is gone.
 * @param {Api["Me"]} me
 */
function conversationPane(conversation, agent, me) {
  let [atEnd, top] = [true, 0];
  const exists = () => Boolean(conversation.known.thread || conversation.runId);
  const send = (content, id) => {
    atEnd = true;
    return conversation.send(agent?.id, content, { id, model: box.chosenModel() });
  };
  const isOwn = ({ metadata }) => (metadata.requester ?? me.id) === me.id;
  const question = () => answerableIn(conversation, me).filter(isOwn).find(takesTypedAnswer);
  const say = (content) => {
    const asked = question();
    if (!asked) return send(content);
    atEnd = true;
    return post(path`approvals/${asked.id}`, { answer: typedAnswer(asked, content) });
  };
  const box = composer({
    draftKey: () => (exists() ? `thread/${conversation.threadId}` : `chat/${agent?.id}`),
    models: agent ? [...new Set([agent.model, ...agent.allowedModels])] : [],
    send: say,
    stop: () => conversation.stop(),
  });
  const [messages, below, column] = [transcriptView(), runStatus(conversation, me), h(".column")];
  const welcome = empty("chat", agent?.name, agent?.description || "Send a message to start a thread.");
  const scroller = h(".scroller", { tabIndex: 0, role: "region", ariaLabel: "Messages" }, column);
  scroller.onscroll = () => {
    const near = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
    [atEnd, top] = [near || (atEnd && scroller.scrollTop >= top), scroller.scrollTop];
  };
  new ResizeObserver(() => atEnd && scroller.scrollTo(0, scroller.scrollHeight)).observe(column);

  function draw() {
    const { running, gone, known, shown, otherBranch, waitingCalls, threadId } = conversation;
    const hadFocus = column.contains(document.activeElement);
    const closed = whyClosed(conversation, agent);
    const owns = (known.thread?.level ?? "own") === "own";
    const revise = running || closed ? undefined : revising(shown.transcript, send, me, owns);
    const showBranch = (head) => {
      atEnd = false;
      return conversation.showBranch(head);
    };
    messages.update(shown.transcript, {
      running: running && !otherBranch,
      me,
      threadId,
      waitingCalls,
      approvals: known.approvals,
      partings: running && !otherBranch ? [] : shown.branches?.items,
      showBranch,
      ...revise,
    });
    below.update(revise);
    arrange(column, !exists() && welcome, !gone && [messages, below]);
    if (hadFocus && document.activeElement === document.body) scroller.focus({ preventScroll: true });
    const idle = question() ? "Type your answer" : `Message ${agent?.name}`;
    box.update({ running, closed, placeholder: running ? "Add a message to this run" : idle });
  }

  return { elements: [scroller, box.element], draw, focus: box.focus };
}

pages.add({
  name: "chat",
  order: 10,
  label: "Chat",
  symbol: "chat",
  show: chatPage,
  showOne: chatPage,
});
