// Work handed to agents, and what a person can do about each piece.

import { all, get, newId, poll, post, remove } from "../../../console/static/api.js";
import { hesitateIfNew } from "../../../console/static/click-guard.js";
import { h, path } from "../../../console/static/dom.js";
import { agentSections, needCards, pages } from "../../../console/static/extensions.js";
import { when, words } from "../../../console/static/format.js";
import {
  ask,
  checkbox,
  deleteButton,
  drafted,
  field,
  input,
  textarea,
} from "../../../console/static/forms.js";
import { markdown } from "../../../console/static/markdown.js";
import { userField } from "../../../console/static/user-field.js";
import { awaitedInWords } from "../../../console/static/waits.js";
import {
  agentLink,
  agentSelect,
  badge,
  button,
  dotted,
  empty,
  item,
  liveList,
  notice,
  page,
  paged,
  section,
  select,
  threadLink,
} from "../../../console/static/widgets.js";

const ICON = "M4 4h16v16H4zM8.5 12l2.5 2.5 4.5-5";
const STATUSES = ["waiting", "ready", "working", "needs_check", "stuck", "done", "skipped"];
const TONES = { working: "busy", needs_check: "warn", stuck: "bad", done: "good" };

const isOpen = ({ status }) => status !== "done" && status !== "skipped";
const versionOf = ({ id, round, status }) => `${id}/${round}/${status}`;

/** @param {Api["Task"]} task */
function holdups({ waitsFor, threadId, status, checker }, owns) {
  /** @param {Api["Holdup"]} holdup */
  const inWords = ({ kind, name, taskId }) => {
    if (kind !== "task") return [awaitedInWords({ kind, name }), owns && [", in ", threadLink(threadId, "its thread")]];
    return taskId ? ["the task ", h("a", { href: path`#/tasks/${taskId}` }, name)] : "another task";
  };
  const reasons = status === "needs_check" ? [`${checker} to check the result`] : waitsFor.map(inWords);
  return reasons.map((reason) => h("p", "Waits for ", reason, "."));
}

/** @param {Api["Task"]} task @param {Api["Me"]} me */
function taskRow(task, me, changed) {
  const route = path`tasks/${task.id}`;
  const move = (name, body) =>
    post(`${route}/${name}`, { ...body, round: task.round }).finally(changed);
  const reject = () =>
    ask(
      "Send it back",
      drafted(`reject/${task.id}`, field("What should change?", textarea("reason", { required: true }))),
      "Send back",
      (values) => move("reject", values),
    );
  const unblock = async () => {
    const fields = [
      field("Note for the agent", textarea("note"), "Optional."),
      field("Agent", agentSelect(await all("agents"), task.agent)),
    ];
    ask("Try again", drafted(`unblock/${task.id}`, fields), "Unblock", ({ note, agent }) =>
      move("unblock", { note: note.trim() || undefined, agent }),
    );
  };
  const skip = () => {
    const loss = [
      task.status === "working" && "Its run is stopped.",
      task.status === "needs_check" && "Its result is not accepted.",
      "It cannot be started again, and the tasks that wait for it go on without its result.",
    ];
    const said = h("p", loss.filter(Boolean).join(" "));
    ask(`Skip ${task.title}?`, said, "Skip", () => move("skip"), "danger");
  };
  const owns = task.user === me.id || me.admin;
  const checks = task.status === "needs_check" && (task.checker === me.id || me.admin);
  const detail = [
    dotted(
      agentLink(task.agent),
      owns && task.threadId && threadLink(task.threadId),
      task.checker && `Checker: ${task.checker}`,
      isOpen(task) && task.deadline && ["Due ", when(task.deadline)],
      when(task.updatedAt),
    ),
    holdups(task, owns),
    task.details && isOpen(task) && h("p.muted", task.details),
    task.result && markdown(task.result),
    task.status === "stuck" &&
      notice("bad", task.reason, task.fix && h("p", h("strong", "To fix it: "), task.fix)),
  ];
  const row = item(
    [h("strong", task.title), task.waitsFor.length ? badge("waiting") : badge(task.status, TONES[task.status])],
    detail,
    owns && isOpen(task) && button("Skip", skip, { kind: "quiet" }),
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
  const [agents, recent] = await Promise.all([all("agents"), get("tasks", { limit: 500 })]);
  const earlier = recent.items
    .filter(isOpen)
    .map(({ id, title }) => checkbox("after", title, { value: id }));
  const hint = "Optional. The user who approves the result.";
  const checker = userField("checker", "Checker", { hint, mustBeKnown: true });
  const fields = drafted(
    "new-task",
    field("Title", input("title", { required: true })),
    field("Details", textarea("details")),
    h(".fields", field("Agent", agentSelect(agents)), checker.element),
    earlier.length > 0 && h("fieldset", h("legend", "Start after"), earlier),
    // One for every try, since a try whose reply was lost may have worked.
    input("id", { type: "hidden", value: newId() }),
  );
  ask("New task", fields, "Create task", async ({ id, title, details, agent }, data) => {
    const rest = { checker: (await checker.value()) || undefined, after: data.getAll("after") };
    await post("tasks", { id, title, details, agent, ...rest }).finally(created);
  });
}

/** @param {PageContext} context */
function tasksPage({ me, signal }) {
  const status = select(
    { "": "Any status", ...Object.fromEntries(STATUSES.map((name) => [name, words(name)])) },
    { ariaLabel: "Status" },
  );
  const none = () =>
    status.value
      ? empty(ICON, "No tasks match", "Try another status.")
      : empty(
          ICON,
          "No tasks yet",
          "A task hands an agent work to do while nobody watches. It says so if it gets stuck.",
        );
  const row = (task) => taskRow(task, me, list.reload);
  const list = liveList("tasks", () => ({ status: status.value }), { row, none, signal });
  status.onchange = list.reload;
  return page(
    "Tasks",
    null,
    [status, button("New task", () => newTask(list.reload), { kind: "primary", symbol: "plus" })],
    list,
  );
}

/** @param {PageContext} context */
async function taskPage({ id, me, signal, reload }) {
  const read = () => get(path`tasks/${id}`);
  const task = await read();
  poll(3000, signal, async () => JSON.stringify(await read()) === JSON.stringify(task) || reload());
  const others = h("a.button", { href: "#/tasks" }, "All tasks");
  return page("Task", null, others, h(".list.card", taskRow(task, me, reload)));
}

/** @param {AgentContext} context */
async function tasksOfAgent({ agent, me, signal, reload }) {
  const row = (task) => taskRow(task, me, reload);
  const list = await paged("tasks", { agent: agent.id, limit: 10 }, { row, signal });
  return list && section("Tasks", null, null, list);
}

const card = ({ need, me, changed }) => h(".card", taskRow(need, me, changed));

pages.add({ name: "tasks", order: 50, label: "Tasks", symbol: ICON, show: tasksPage, showOne: taskPage });
agentSections.add({ name: "tasks", tab: "work", order: 10, show: tasksOfAgent });
needCards.add({ name: "check", plural: "results to check", show: card });
needCards.add({ name: "stuck", plural: "stuck tasks", show: card });
