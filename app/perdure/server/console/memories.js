// What an agent remembers, and where each memory came from.

import { post, put, remove } from "./api.js";
import { h, path } from "./dom.js";
import { when } from "./format.js";
import { ask, deleteButton, dialog, field, input, textarea } from "./forms.js";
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

function source({ source, sourceId, user }, me) {
  if (user !== me.id) return `From ${user}`; // Their threads and tasks are not the reader's to open.
  if (source === "chat") return threadLink(sourceId, "From a chat");
  if (source === "task") return h("a", { href: "#/tasks" }, "From a task");
  return source === "file" ? `From ${sourceId ?? "a file"}` : "Added by a person";
}

const offer = ({ id }) =>
  dialog(
    "Offer this memory",
    h("p", "Give this id to an editor of the agent, who can then share it with all its users."),
    field("Id", input("id", { value: id, readOnly: true, onfocus: (e) => e.target.select() })),
  );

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
    const owns = memory.user === me.id;
    return item(
      memory.text,
      h(
        ".row",
        badge(memory.kind),
        dotted(
          source(memory, me),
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
      !edits && !memory.shared && button("Offer", () => offer(memory), { kind: "quiet" }),
      (edits || !memory.shared) && iconButton("Correct", "edit", correct),
      (edits || owns) &&
        deleteButton("this memory", "The agent will no longer recall it.", () =>
          remove(address).then(list.reload),
        ),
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
  const accept = () =>
    ask(
      "Share an offered memory",
      field("Id", input("id", { required: true }), "Its owner gets this from the Offer button."),
      "Share",
      ({ id }) => post(route + path`/memories/${id.trim()}/share`).then(list.reload),
    );
  const actions = [
    search,
    edits && button("Accept an offer", accept),
    button("Add a memory", add, { symbol: "plus" }),
  ];
  return section("Memories", null, actions, list);
}
