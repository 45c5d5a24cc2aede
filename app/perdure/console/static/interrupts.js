// The card on which a person answers an approval or a question, or settles an action.

import { post, remove } from "./api.js";
import { hesitate } from "./click-guard.js";
import { h, icon, path } from "./dom.js";
import { when } from "./format.js";
import { ask, checkbox, drafted, editor, field, form, input, jsonIn, textarea } from "./forms.js";
import { schemaForm } from "./schema-form.js";
import { button, dotted } from "./widgets.js";

const hasExpired = (interrupt) => Date.parse(interrupt.expiresAt) <= Date.now();
const answerSchema = ({ responseSchema }) => responseSchema.properties?.answer;

/** `changed` is called once it may have been answered, here or elsewhere. @param {Api["Interrupt"]} interrupt */
export function interruptCard(interrupt, me, changed, context = []) {
  const route = path`approvals/${interrupt.id}`;
  const answer = (body) => post(route, body).finally(changed);
  const dismiss = button("Dismiss", () => remove(route).finally(changed), { kind: "quiet" });
  const { delegates, requester } = interrupt.metadata;
  const controls = () => {
    if (interrupt.reason === "unknown_outcome") return action(interrupt, answer, requester === me.id);
    const kind = interrupt.responseSchema.properties?.approved ? approval : question;
    return kind(interrupt, answer, dismiss);
  };
  const card = h(
    ".interrupt.card",
    { role: "group", ariaLabel: interrupt.message },
    h("h2", icon("bell"), h("span", interrupt.message)),
    dotted(
      requester && requester !== me.id && `Requested by ${requester}`,
      ...context,
      delegates && `Asked by ${delegates.join(" › ")}`,
    ),
    hasExpired(interrupt)
      ? h(".row", h("span.muted", "This expired ", when(interrupt.expiresAt), "."), dismiss)
      : controls(),
  );
  return hesitate(card);
}

const argumentsOf = ({ metadata }) => JSON.stringify(metadata.arguments ?? {}, null, 2);
const scrollable = (text) => h("pre", { tabIndex: 0 }, text);

/** @param {Api["Interrupt"]} interrupt */
function approval(interrupt, answer, dismiss) {
  const written = argumentsOf(interrupt);
  const lasting =
    interrupt.responseSchema.properties.scope &&
    checkbox("scope", "Allow it for the rest of this thread");
  const approve = (more) =>
    answer({ approved: true, scope: lasting?.control.checked ? "thread" : undefined, ...more });
  const approveEdited = (values) => {
    const editedArgs = jsonIn(values.editedArgs);
    if (editedArgs?.constructor !== Object)
      throw new Error('The arguments must be an object, as in {"name": "value"}.');
    return approve({ editedArgs, checkEdit: true });
  };
  const edit = () =>
    ask(
      "Edit the arguments",
      drafted(`arguments/${interrupt.id}`, field("Arguments", editor("editedArgs", written, 8), "As JSON.")),
      "Approve",
      approveEdited,
    );
  const deny = () =>
    ask(
      "Deny this call",
      drafted(`denial/${interrupt.id}`, field("Reason", input("reason"), "Optional. The agent is told.")),
      "Deny",
      ({ reason }) => answer({ approved: false, reason: reason || undefined }),
      "danger",
    );
  const buttons = [
    dismiss,
    button("Edit", edit),
    button("Deny", deny),
    button("Approve", approve, { kind: "primary" }),
  ];
  return [scrollable(written), h(".row.spread", lasting, h(".row.end", buttons))];
}

/** A durable call's write that was cut short. @param {Api["Interrupt"]} interrupt */
function action(interrupt, answer, isRequester) {
  const { responseSchema: schema, metadata } = interrupt;
  const confirm = (title, consequence, label, choice) => () =>
    ask(title, h("p", consequence), label, () => answer({ answer: choice }), "danger");
  const again = confirm(
    `Run ${metadata.action} again?`,
    "If it did happen the first time, it will have happened twice.",
    "Run it again",
    "again",
  );
  const giveUp = confirm(
    `Give up on ${metadata.tool}?`,
    "The call ends here. What it has done stays done, and this action stays in doubt.",
    "Give up",
    "give_up",
  );
  const isText = schema.properties.result.type === "string";
  const happened = () => {
    const control = textarea("result", { required: "if" in schema, rows: 3 });
    const help = `What ${metadata.action} would have given${isText ? "" : ", as JSON"}. The call goes on with it.`;
    ask("It happened", field("Result", control, help), "Go on", ({ result }) =>
      answer({ answer: "happened", result: isText ? result : jsonIn(result.trim() || "null") }),
    );
  };
  return [
    scrollable(argumentsOf(interrupt)),
    isRequester && h("p.muted", "You asked for this call, so someone else says what happened."),
    h(
      ".row.end",
      button("Give up", giveUp, { kind: "quiet" }),
      !isRequester && [button("Run it again", again), button("It happened", happened)],
    ),
  ];
}

/** @param {Api["Interrupt"]} interrupt */
function question(interrupt, answer, dismiss) {
  const [asked, { url = "" }] = [answerSchema(interrupt), interrupt.metadata];
  const key = `answer/${interrupt.id}`;
  if (asked?.type === "object")
    return schemaForm(asked, (data) => answer({ answer: data }), dismiss, key);
  if (asked?.enum) {
    const href = /^https?:\/\//i.test(url) && url;
    return h(
      ".row",
      href && h("a", { href, target: "_blank", rel: "noreferrer" }, `Open ${new URL(href).host}`),
      asked.enum.map((choice) => button(String(choice), () => answer({ answer: choice }))),
      dismiss,
    );
  }
  const label = "Your answer";
  const control = input("answer", { required: true, ariaLabel: label, placeholder: label });
  return form(drafted(key, control), "Answer", answer, { beside: dismiss });
}

/** @param {Api["Interrupt"]} interrupt */
export const takesTypedAnswer = (interrupt) =>
  answerSchema(interrupt)?.type === "string" && !interrupt.metadata.url && !hasExpired(interrupt);

/** The answer that a message from the main box gives to such a question. */
export function typedAnswer(interrupt, content) {
  const otherwise = "To write something else, dismiss the question.";
  if (typeof content !== "string") throw new Error(`An answer cannot have files. ${otherwise}`);
  const [choices, typed] = [answerSchema(interrupt).enum, content.trim()];
  if (!choices || choices.includes(typed)) return typed;
  const meant = choices.find((choice) => choice.toLowerCase() === typed.toLowerCase());
  if (meant === undefined) throw new Error(`Answer with one of: ${choices.join(", ")}. ${otherwise}`);
  return meant;
}
