// What an agent remembers, and where each memory came from.

import { get, post, put, remove } from "../../../console/static/api.js";
import { h, path } from "../../../console/static/dom.js";
import { agentTabs } from "../../../console/static/extensions.js";
import { when } from "../../../console/static/format.js";
import {
  ask,
  deleteButton,
  dialog,
  drafted,
  field,
  input,
  textarea,
} from "../../../console/static/forms.js";
import { revisable } from "../../../console/static/revisable.js";
import {
  badge,
  button,
  dotted,
  iconButton,
  item,
  liveList,
  nothing,
  notice,
  pageLink,
  section,
  select,
  threadLink,
  toast,
} from "../../../console/static/widgets.js";

const KINDS = { fact: "Fact", note: "Note", decision: "Decision", lesson: "Lesson" };

const textControl = (value) => textarea("text", { value, required: true });
const fields = (control, kind) => [
  field("Text", control),
  field("Kind", select(KINDS, { name: "kind", value: kind })),
];

/** The text of an agent's file, whose frontmatter may be missing or written as JSON. */
function remembering(definition) {
  const [, start, keys, rest] = definition.match(/^(\s*---[ \t]*\r?\n)([^]*?)^(---[^]*)/m) ?? [];
  if (!definition.startsWith(start)) return `---\nremember: true\n---\n${definition}`;
  const given = /((?:^|[{,]\s*)["']?remember["']?\s*:)[^,}\r\n]*/m;
  if (given.test(keys)) return start + keys.replace(given, "$1 true") + rest;
  const isJson = keys.trimStart().startsWith("{");
  return start + (isJson ? keys.replace("{", '{"remember": true, ') : `${keys}remember: true\n`) + rest;
}

/** @param {AgentContext} context */
function unusedNotice({ agent: { definition, version, stored }, route, reloadPage }) {
  const switchOn = () =>
    put(route, { definition: remembering(definition), baseVersion: version }).finally(reloadPage);
  const how = stored ? "One of its editors can add " : "To change that, add ";
  return notice(
    "warn",
    h("p", "This agent's memory is off: it neither recalls what is listed here, nor adds to it."),
    definition === null
      ? h("p", how, h("code", "remember: true"), " to its definition.")
      : button("Switch memory on", switchOn),
  );
}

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

/** @param {AgentContext} context */
function memoriesTab(context) {
  const { agent, route, me, edits, reloadPage } = context;
  /** @param {Api["Memory"]} memory */
  const row = (memory) => {
    const address = route + path`/memories/${memory.id}`;
    const { kind, text, revision, shared, promoted } = memory;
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
    const correct = () => {
      const control = textControl(text);
      const draft = revisable(address, control, fields(control, kind));
      const warning = promoted && notice("warn", "This changes the instructions for everyone.");
      ask("Correct this memory", [draft.element, warning], "Save", async (values) => {
        const now = await get(address);
        if (now.shared !== shared || now.promoted !== promoted) {
          await changed();
          throw new Error("Who gets this memory has changed. Close this to see how: your text is kept.");
        }
        draft.requireSeen(now.text);
        await put(address, { text: values.text, kind: values.kind === kind ? now.kind : values.kind });
        await changed();
      });
    };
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
  const none = () => nothing(search.value ? "No memories match." : "Nothing yet.");
  const list = liveList(`${route}/memories`, () => ({ query: search.value }), { row, none });
  search.oninput = list.reload;
  const add = () =>
    ask("Add a memory", drafted(`${route}/memories`, fields(textControl())), "Add", (values) =>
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
  return section("Memories", null, actions, !agent.remember && unusedNotice(context), list);
}

agentTabs.add({ name: "memories", order: 70, label: "Memories", show: memoriesTab });
