// Work handed to agents, and what a person can do about each piece.

import { all, get, newId, post, remove } from "../../../console/static/api.js";
import { hesitateIfNew } from "../../../console/static/click-guard.js";
import { h, path } from "../../../console/static/dom.js";
import { agentSections, needCards, pages } from "../../../console/static/extensions.js";
import { when, words } from "../../../console/static/format.js";
import {
  ask,
  checkbox,
  deleteButton,
  field,
  input,
  textarea,
} from "../../../console/static/forms.js";
import { markdown } from "../../../console/static/markdown.js";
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
  section,
  select,
  threadLink,
} from "../../../console/static/widgets.js";

const ICON = "M4 4h16v16H4zM8.5 12l2.5 2.5 4.5-5";
const STATUSES = ["waiting", "ready", "working", "needs_check", "stuck", "done", "skipped"];
const TONES = { working: "busy", needs_check: "warn", stuck: "bad", done: "good" };

const isOpen = ({ status }) => status !== "done" && status !== "skipped";
const versionOf = ({ id, round, status }) => `${id}/${round}/${status}`;

function taskRow(task, me, changed) {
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
    [h("strong", task.title), badge(task.status, TONES[task.status])],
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

function tasksPage({ me, signal }) {
  const status = select(
    new Map([["", "Any status"], ...STATUSES.map((name) => [name, words(name)])]),
    { ariaLabel: "Status" },
  );
  const list = region((reload) => {
    const none = status.value
      ? empty(ICON, "No tasks match", "Try another status.")
      : empty(
          ICON,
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

async function tasksOfAgent({ agent, me, reload }) {
  const row = (task) => taskRow(task, me, reload);
  const list = await paged("tasks", { agent: agent.id, limit: 10 }, { row });
  return list && section("Tasks", null, null, list);
}

const card = ({ need, me, changed }) => h(".card", taskRow(need, me, changed));

pages.add({ name: "tasks", order: 50, label: "Tasks", symbol: ICON, show: tasksPage });
agentSections.add({ name: "tasks", tab: "work", order: 10, show: tasksOfAgent });
needCards.add({ name: "check", plural: "results to check", show: card, versionOf });
needCards.add({ name: "stuck", plural: "stuck tasks", show: card, versionOf });
