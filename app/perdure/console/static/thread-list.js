// The threads beside a chat. One list serves them all, so it keeps its search and its place.

import { h, icon, path } from "./dom.js";
import { when } from "./format.js";
import { dotted, liveList } from "./widgets.js";

const lists = new WeakMap(); // By the person, since another may sign in to this tab.

/** @param {Api["Me"]} me */
function makeList(me) {
  const search = h("input", {
    type: "search",
    ariaLabel: "Search threads",
    placeholder: "Search",
    maxLength: 200,
  });
  const state = { current: "", top: 0 };
  /** @param {Api["Thread"]} thread */
  const row = (thread) =>
    h(
      "a.thread",
      { href: path`#/chat/${thread.id}`, ariaCurrent: thread.id === state.current ? "page" : null },
      h(
        "span.clip",
        thread.waiting && h("span.dot", { role: "img", ariaLabel: "Waiting" }),
        thread.title || "Untitled",
      ),
      dotted(
        thread.agent,
        thread.pinnedVersion && "Pinned",
        thread.user !== me.id && thread.user,
        when(thread.updatedAt),
      ),
    );
  const none = () =>
    h("p.muted", search.value.trim() ? "No threads match." : "Your threads will be listed here.");
  const query = () => ({ query: search.value.trim() });
  const rows = liveList("threads", query, { row, container: h("div"), none });
  let typing;
  search.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(rows.reload, 200);
  };
  return { search, rows, state };
}

/** @param {Api["Me"]} me @param {string} threadId @param {string} agentId */
export function threadList(me, threadId, agentId) {
  if (lists.has(me)) lists.get(me).rows.reload();
  else lists.set(me, makeList(me));
  const { search, rows, state } = lists.get(me);
  state.current = threadId;
  for (const link of rows.querySelectorAll("a"))
    link.ariaCurrent = link.dataset.key === threadId ? "page" : null;

  const newChat = h("a.button", { href: path`#/chat?agent=${agentId}` }, icon("plus"), "New chat");
  const scroller = h(".thread-rows", rows);
  scroller.onscroll = () => scroller.clientHeight && (state.top = scroller.scrollTop);
  new ResizeObserver(() => (scroller.scrollTop = state.top)).observe(scroller);
  const element = h("nav.threads", { ariaLabel: "Threads" }, newChat, search, scroller);
  return { element, reload: rows.reload, focus: () => newChat.focus() };
}
