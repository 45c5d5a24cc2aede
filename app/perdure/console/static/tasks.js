// Work handed to agents, and what a person can do about each piece.

import { all, get, newId, post, remove } from "./api.js";
import { h, path } from "./dom.js";
import { when, words } from "./format.js";
import { ask, checkbox, deleteButton, field, input, textarea } from "./forms.js";
import { markdown } from "./markdown.js";
import { hesitateIfNew } from "./pointer.js";
import {
  agentChoices,
  agentLink,
  badge,
  button,
  dotted,
  empty,
  item,
  notice,
  page,
  paged,
  region,
  reloadOnChange,
  select,
  threadLink,
} from "./widgets.js";

const STATUSES = ["waiting", "ready", "working", "needs_check", "stuck", "done", "skipped"];
const isOpen = ({ status }) => status !== "done" && status !== "skipped";

export const versionOf = ({ id, round, status }) => `${id}/${round}/${status}`;

export function taskRow(task, me, changed) {
  const route = path`tasks/${task.id}`;
  const move = (name, body) =>
    post(`${route}/${name}`, { ...body, round: task.round }).finally(changed);
  const reject = () =>
    ask(
      "Send it back",
      field("What should change?", textarea("reason", { required: true })),
      "Send back",
      (values) => move("reject", values),
    );
  const unblock = () =>
    ask(
      "Try again",
      field("Note for the agent", textarea("note"), "Optional."),
      "Unblock",
      ({ note }) => move("unblock", { note: note || undefined }),
    );
  const owns = task.user === me.id || me.admin;
  const checks = task.status === "needs_check" && (task.checker === me.id || me.admin);
  const detail = [
    dotted(
      agentLink(task.agent),
      task.threadId && threadLink(task.threadId),
      task.checker && `Checker: ${task.checker}`,
      isOpen(task) && task.deadline && ["Due ", when(task.deadline)],
      when(task.updatedAt),
    ),
    task.details && isOpen(task) && h("p.muted", task.details),
    task.result && markdown(task.result),
    task.status === "stuck" &&
      notice("bad", task.reason, task.fix && h("p", h("strong", "To fix it: "), task.fix)),
  ];
  const row = item(
    [h("strong", task.title), badge(task.status)],
    detail,
    owns && isOpen(task) && button("Skip", () => move("skip"), { kind: "quiet" }),
    owns && task.status === "ready" && button("Start", () => move("wake")),
    owns && task.status === "stuck" && button("Unblock", unblock, { kind: "primary" }),
    checks && [
      button("Send back", reject),
      button("Approve", () => move("approve"), { kind: "primary" }),
    ],
    owns &&
      !isOpen(task) &&
      deleteButton("this task", "Its thread stays.", () => remove(route).then(changed)),
  );
  return hesitateIfNew(row, versionOf(task));
}

async function newTask(created) {
  const [agents, recent] = await Promise.all([all("agents"), get("tasks")]);
  const earlier = recent.items
    .filter(isOpen)
    .map(({ id, title }) => checkbox("after", title, { value: id }));
  const fields = [
    field("Title", input("title", { required: true })),
    field("Details", textarea("details")),
    h(
      ".fields",
      field("Agent", select(agentChoices(agents), { name: "agent" })),
      field("Checker", input("checker"), "Optional. The user who approves the result."),
    ),
    earlier.length > 0 && h("fieldset", h("legend", "Start after"), earlier),
  ];
  const id = newId(); // One for every try, since a try whose reply was lost may have worked.
  ask("New task", fields, "Create task", ({ checker, ...values }, data) =>
    post("tasks", {
      ...values,
      id,
      checker: checker.trim() || undefined,
      after: data.getAll("after"),
    }).finally(created),
  );
}

export function tasksPage({ me, signal }) {
  const status = select(
    new Map([["", "Any status"], ...STATUSES.map((name) => [name, words(name)])]),
    { ariaLabel: "Status" },
  );
  const list = region((reload) => {
    const none = status.value
      ? empty("task", "No tasks match", "Try another status.")
      : empty(
          "task",
          "No tasks yet",
          "A task hands an agent work to do while nobody watches. It says so if it gets stuck.",
        );
    return paged(
      "tasks",
      { status: status.value },
      { row: (task) => taskRow(task, me, reload), none },
    );
  });
  status.onchange = list.reload;
  reloadOnChange(list, "tasks", signal);
  return page(
    "Tasks",
    null,
    [status, button("New task", () => newTask(list.reload), { kind: "primary", symbol: "plus" })],
    list,
  );
}
