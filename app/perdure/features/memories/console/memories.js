// What an agent remembers, and where each memory came from.

import { post, put, remove, requireUnchanged } from "../../../console/static/api.js";
import { h, path } from "../../../console/static/dom.js";
import { agentTabs } from "../../../console/static/extensions.js";
import { when } from "../../../console/static/format.js";
import {
  ask,
  deleteButton,
  dialog,
  field,
  input,
  textarea,
} from "../../../console/static/forms.js";
import {
  badge,
  button,
  dotted,
  iconButton,
  item,
  nothing,
  notice,
  pageLink,
  paged,
  region,
  section,
  select,
  threadLink,
  toast,
} from "../../../console/static/widgets.js";

const KINDS = { fact: "Fact", note: "Note", decision: "Decision", lesson: "Lesson" };

const fields = ({ kind, text } = {}) => [
  field("Text", textarea("text", { value: text, required: true })),
  field("Kind", select(KINDS, { name: "kind", value: kind })),
];

function source({ source, sourceId, user }, me) {
  if (user !== me.id) return `From ${user}`; // Their threads and tasks are not the reader's to open.
  if (source === "chat") return threadLink(sourceId, "From a chat");
  if (source === "task") return pageLink("tasks", "From a task");
  return source === "file" ? `From ${sourceId ?? "a file"}` : "Added by a person";
}

// An offer is "id:revision", so that the editor shares the text that its owner offered.
const offer = ({ id, revision }) =>
  dialog(
    "Offer this memory",
    h("p", "Give this id to an editor of the agent, who can then share it with all its users."),
    field(
      "Id",
      input("id", { value: `${id}:${revision}`, readOnly: true, onfocus: (e) => e.target.select() }),
    ),
  );

function memoriesTab({ route, me, edits, reloadPage }) {
  const row = (memory) => {
    const address = route + path`/memories/${memory.id}`;
    const { kind, text, revision, shared, promoted } = memory;
    const asSeen = () => requireUnchanged(address, { kind, text, shared, promoted });
    const changed = promoted ? reloadPage : list.reload; // The agent's version may have changed too.
    const promote = () =>
      ask(
        "Make it an instruction?",
        [
          h("pre", text),
          notice("warn", "Everyone who uses this agent will get this lesson, in every conversation."),
        ],
        "Give it to everyone",
        async () => {
          await post(`${address}/promote`, { revision });
          toast("It is now one of the instructions.");
          await reloadPage();
        },
      );
    const correct = () =>
      ask(
        "Correct this memory",
        [fields(memory), promoted && notice("warn", "This changes the instructions for everyone.")],
        "Save",
        async (values) => {
          await asSeen();
          await put(address, values).then(changed);
        },
      );
    const share = () =>
      (shared ? post(`${address}/unshare`) : post(`${address}/share`, { revision })).then(changed);
    const loss = promoted
      ? "It is also removed from the instructions that everyone gets."
      : "The agent will no longer recall it.";
    const owns = memory.user === me.id;
    return item(
      text,
      h(
        ".row",
        badge(kind),
        dotted(
          source(memory, me),
          promoted ? "An instruction for everyone" : shared ? "Shared" : "Private",
          when(memory.updatedAt),
        ),
      ),
      !promoted && [
        edits && kind === "lesson" && button("Make it an instruction", promote),
        edits && button(shared ? "Unshare" : "Share", share, { kind: "quiet" }),
        !edits && !shared && button("Offer", () => offer(memory), { kind: "quiet" }),
      ],
      (edits || !(shared || promoted)) && iconButton("Correct", "edit", correct),
      (edits || owns) && deleteButton("this memory", loss, () => remove(address).then(changed)),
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
      (values) => {
        const [id, revision] = values.id.trim().split(":");
        return post(route + path`/memories/${id}/share`, { revision }).then(list.reload);
      },
    );
  const actions = [
    search,
    edits && button("Accept an offer", accept),
    button("Add a memory", add, { symbol: "plus" }),
  ];
  return section("Memories", null, actions, list);
}

agentTabs.add({ name: "memories", order: 70, label: "Memories", show: memoriesTab });
