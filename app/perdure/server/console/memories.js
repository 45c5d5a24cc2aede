// What an agent remembers, and where each memory came from.

import { post, put, remove } from "./api.js";
import { h, path } from "./dom.js";
import { when } from "./format.js";
import { ask, deleteButton, field, input, textarea } from "./forms.js";
import {
  badge,
  button,
  dotted,
  iconButton,
  item,
  nothing,
  paged,
  region,
  section,
  select,
  threadLink,
  toast,
} from "./widgets.js";

const KINDS = { fact: "Fact", note: "Note", decision: "Decision", lesson: "Lesson" };

const fields = ({ kind, text } = {}) => [
  field("Text", textarea("text", { value: text, required: true })),
  field("Kind", select(KINDS, { name: "kind", value: kind })),
];

function source({ source, sourceId }) {
  if (source === "chat") return threadLink(sourceId, "From a chat");
  if (source === "task") return h("a", { href: "#/tasks" }, "From a task");
  return source === "file" ? `From ${sourceId ?? "a file"}` : "Added by a person";
}

export function memoriesTab({ route, me, edits, reloadPage }) {
  const row = (memory) => {
    const address = route + path`/memories/${memory.id}`;
    const promote = async () => {
      await post(`${address}/promote`);
      toast("It is now one of the instructions.");
      await reloadPage();
    };
    const correct = () =>
      ask("Correct this memory", fields(memory), "Save", (values) =>
        put(address, values).then(list.reload),
      );
    const share = () => post(`${address}/${memory.shared ? "unshare" : "share"}`).then(list.reload);
    return item(
      memory.text,
      h(
        ".row",
        badge(memory.kind),
        dotted(
          source(memory),
          memory.shared ? "Shared" : "Private",
          memory.promoted && "In the instructions",
          when(memory.updatedAt),
        ),
      ),
      edits &&
        memory.kind === "lesson" &&
        !memory.promoted &&
        button("Make it an instruction", promote),
      edits && button(memory.shared ? "Unshare" : "Share", share, { kind: "quiet" }),
      (edits || (memory.user === me.id && !memory.shared)) && [
        iconButton("Correct", "edit", correct),
        deleteButton("this memory", "The agent will no longer recall it.", () =>
          remove(address).then(list.reload),
        ),
      ],
    );
  };
  const search = input("query", {
    type: "search",
    ariaLabel: "Search memories",
    placeholder: "Search",
  });
  const list = region(() => {
    const none = search.value
      ? nothing("No memories match.")
      : nothing(
          "Nothing yet. With ",
          h("code", "remember: true"),
          " the agent keeps facts and lessons, and recalls those that you add.",
        );
    return paged(`${route}/memories`, { query: search.value }, { row, none });
  });
  search.oninput = list.reload;
  const add = () =>
    ask("Add a memory", fields(), "Add", (values) =>
      post(`${route}/memories`, values).then(list.reload),
    );
  return section("Memories", null, [search, button("Add a memory", add, { symbol: "plus" })], list);
}
