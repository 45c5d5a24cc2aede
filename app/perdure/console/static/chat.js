// Chat: the threads, and the one that is open.

import { noAgents } from "./agents.js";
import { all, get, newId, remove } from "./api.js";
import { filesOf, resendable } from "./attachments.js";
import { composer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { arrange, fill, h, icon, path } from "./dom.js";
import { pages, threadActions } from "./extensions.js";
import { textOf, when } from "./format.js";
import { ask, deleteButton, field, textarea } from "./forms.js";
import { transcriptView } from "./messages.js";
import { recount } from "./needs-you.js";
import { runStatus } from "./run-status.js";
import {
  agentChoices,
  agentLink,
  dotted,
  empty,
  iconButton,
  notice,
  paged,
  region,
  select,
} from "./widgets.js";

const LAST_AGENT = "perdure.agent";

async function chatPage({ id, query, me, signal }) {
  const [agents, thread] = await Promise.all([all("agents"), id && get(path`threads/${id}`)]);
  if (!thread && !agents.length) return noAgents();
  const named = (name) => agents.find((agent) => agent.id === name);
  const agent = thread
    ? (named(thread.agent) ?? { id: thread.agent, name: thread.agent, lost: true })
    : (named(query.agent) ?? named(localStorage.getItem(LAST_AGENT)) ?? agents[0]);
  if (!thread) localStorage.setItem(LAST_AGENT, agent.id);

  const threadId = id ?? newId();
  const threads = region(() => threadList(threadId, me));
  const bar = h("header.bar");
  const showThreads = iconButton("Threads", "list", () => {
    if (element.classList.toggle("listing")) newChat.focus();
  });
  showThreads.classList.add("narrow-only");
  const showBar = (known) =>
    fill(bar, showThreads, known ? threadBar(known, me) : agentPicker(agents, agent));
  const started = async () => {
    history.replaceState(null, "", path`#/chat/${threadId}`);
    threads.reload();
    showBar(await get(path`threads/${threadId}`));
  };
  const newChat = h("a.button", { href: path`#/chat?agent=${agent.id}` }, icon("plus"), "New chat");
  const close = () => element.classList.remove("listing");
  const list = h(
    "nav.threads",
    { ariaLabel: "Threads", onclick: (event) => event.target.closest("a") && close() },
    newChat,
    threads,
  );
  const ended = () => Promise.allSettled([threads.reload(), recount()]);
  const element = h(
    ".chat",
    list,
    bar,
    conversationPane({ threadId, thread, agent, me, signal, started, ended }),
  );
  showBar(thread);
  return element;
}

function threadList(current, me) {
  const row = (thread) =>
    h(
      "a.thread",
      { href: path`#/chat/${thread.id}`, ariaCurrent: thread.id === current ? "page" : null },
      h(
        "span.clip",
        thread.waiting && h("span.dot", { role: "img", ariaLabel: "Waiting" }),
        thread.title || "Untitled",
      ),
      dotted(thread.agent, thread.user !== me.id && thread.user, when(thread.updatedAt)),
    );
  return paged(
    "threads",
    {},
    { row, container: h("div"), none: h("p.muted", "Your threads will be listed here.") },
  );
}

function agentPicker(agents, agent) {
  const onchange = ({ target }) => (location.hash = path`#/chat?agent=${target.value}`);
  return select(agentChoices(agents), { ariaLabel: "Agent", value: agent.id, onchange });
}

function threadBar(thread, me) {
  const route = path`threads/${thread.id}`;
  const discard = async () => {
    await remove(route);
    location.hash = "#/chat";
  };
  const owns = thread.level === "own";
  return [
    h(
      ".titles",
      h("h1.clip", thread.title || "Untitled"),
      dotted(agentLink(thread.agent), thread.user !== me.id && thread.user),
    ),
    h(
      "a.button.quiet.bare",
      {
        href: path`#/runs?threadId=${thread.id}`,
        ariaLabel: "Runs of this thread",
        title: "Runs of this thread",
      },
      icon("runs"),
    ),
    threadActions.show({ thread, route }),
    owns && deleteButton("this thread", "Its messages and runs go with it, for everyone.", discard),
  ];
}

function conversationPane({ threadId, thread, agent, me, signal, started, ended }) {
  let [frame, exists, lastEnded, pinned] = [0, Boolean(thread), null, true];
  const conversation = new Conversation(
    threadId,
    signal,
    () => (frame ||= requestAnimationFrame(draw)),
  );
  const models = [...new Set([agent.model, ...(agent.allowedModels ?? [])])];
  const picker =
    models.length > 1 &&
    select(new Map(models.map((name) => [name, name])), { ariaLabel: "Model" });
  const send = (content, id) => {
    pinned = true;
    return conversation.send(agent.id, content, {
      id,
      model: picker.selectedIndex ? picker.value : undefined,
    });
  };
  const readOnly = thread?.level === "view";
  const closed = readOnly
    ? `${thread.user} lets you view this thread.`
    : agent.lost && `You can only read this thread: ${agent.id} is gone, or not shared with you.`;
  const box = composer({ send, stop: () => conversation.stop(), extra: picker });
  const [messages, below, column] = [
    transcriptView(),
    runStatus(conversation, me, readOnly),
    h(".column"),
  ];
  const welcome = empty(
    "chat",
    agent.name,
    agent.description || "Send a message to start a thread.",
  );
  const scroller = h(".scroller", { tabIndex: 0, role: "region", ariaLabel: "Messages" }, column);
  let top = 0;
  scroller.onscroll = () => {
    const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
    [pinned, top] = [atEnd || (pinned && scroller.scrollTop >= top), scroller.scrollTop];
  };
  new ResizeObserver(() => pinned && scroller.scrollTo(0, scroller.scrollHeight)).observe(column);

  function draw() {
    frame = 0;
    const { running, runId, transcript } = conversation;
    if (runId && !exists) started().catch(() => {});
    exists ||= Boolean(runId);
    const owns = !thread || thread.level === "own";
    messages.update(transcript, {
      running,
      me,
      ...(!running && !closed && revising(transcript, send, me, owns)),
    });
    below.update();
    arrange(column, !exists && !running && welcome, messages, below);
    box.update(running, agent.name);
    if (running || runId === lastEnded) return;
    lastEnded = runId; // By its id, since a quick run starts and ends between two frames.
    ended();
  }

  draw();
  if (thread) conversation.watch();
  if (matchMedia("(pointer: fine)").matches) requestAnimationFrame(box.focus);
  return [scroller, closed ? h(".composer", notice("plain", closed)) : box];
}

function revising(transcript, send, me, owns) {
  const messages = [...transcript.messages.values()];
  const latest = messages.findLastIndex(({ role }) => role === "user");
  // Only a message sent from this page lacks its author.
  const ownTurn = new Set(
    (messages[latest]?.author ?? me.id) === me.id ? messages.slice(latest) : [],
  );
  const mayRevise = (message) => owns || ownTurn.has(message);
  const edit = ({ id, content }) => {
    const control = textarea("text", { value: textOf(content), required: true, rows: 6 });
    const fields = field(
      "Message",
      control,
      "The thread goes on from here, without the messages that followed.",
    );
    ask("Edit message", fields, "Send", async ({ text }) => {
      const files = await Promise.all(filesOf(content).map(resendable));
      await send(files.length ? [{ type: "text", text }, ...files] : text, id);
    });
  };
  const regenerate = (answer) => {
    const asked = messages
      .slice(0, messages.indexOf(answer))
      .findLast(({ role }) => role === "user");
    return send(asked.content, asked.id);
  };
  return { mayRevise, edit, regenerate };
}

pages.add({
  name: "chat",
  order: 10,
  label: "Chat",
  symbol: "chat",
  show: chatPage,
  showOne: chatPage,
});
