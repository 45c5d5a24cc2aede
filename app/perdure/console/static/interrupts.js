// The card on which a person answers an approval or a question.

import { post, remove } from "./api.js";
import { hesitate } from "./click-guard.js";
import { h, icon, path } from "./dom.js";
import { parse, when } from "./format.js";
import { ask, checkbox, editor, field, form, input } from "./forms.js";
import { schemaForm } from "./schema-form.js";
import { button, dotted } from "./widgets.js";

/** `answered` is called with the ids of the run that goes on, if one does. */
export function interruptCard(interrupt, answered, context = []) {
  const route = path`approvals/${interrupt.id}`;
  const refused = async (error) => {
    if (!error.passing) await answered(); // Someone else may have answered, or withdrawn it.
    throw error;
  };
  const answer = (body) => post(route, body).then(answered, refused);
  const dismiss = button("Dismiss", () => remove(route).then(answered, refused), { kind: "quiet" });
  const kind = interrupt.responseSchema?.properties?.approved ? approval : question;
  const delegates = interrupt.metadata?.delegates;
  const expired = new Date(interrupt.expiresAt) <= Date.now();
  const card = h(
    ".interrupt.card",
    { role: "group", ariaLabel: interrupt.message },
    h("h3", icon("bell"), h("span", interrupt.message)),
    dotted(...context, delegates && `Asked by ${delegates.join(" › ")}`),
    expired
      ? h(".row", h("span.muted", "This expired ", when(interrupt.expiresAt), "."), dismiss)
      : kind(interrupt, answer, dismiss),
  );
  return hesitate(card);
}

function approval({ metadata }, answer, dismiss) {
  const written = JSON.stringify(metadata?.arguments ?? {}, null, 2);
  const lasting = checkbox("scope", "Allow it for the rest of this thread");
  const approve = (more) =>
    answer({ approved: true, scope: lasting.control.checked ? "thread" : "call", ...more });
  const edit = () =>
    ask(
      "Edit the arguments",
      field("Arguments, as JSON", editor("text", written, 8)),
      "Approve",
      ({ text }) => approve({ editedArgs: parse(text) }),
    );
  const deny = () =>
    ask(
      "Deny this call",
      field("Reason", input("reason"), "Optional. The agent is told."),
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
  return [h("pre", written), h(".row.spread", lasting, h(".row.end", buttons))];
}

function question({ responseSchema, metadata }, answer, dismiss) {
  const asked = responseSchema?.properties?.answer;
  if (asked?.type === "object") return schemaForm(asked, (data) => answer({ answer: data }), dismiss);
  const choices = asked?.enum;
  if (choices) {
    const href = /^https?:\/\//i.test(metadata?.url ?? "") && metadata.url;
    return h(
      ".row",
      href && h("a", { href, target: "_blank", rel: "noreferrer" }, `Open ${new URL(href).host}`),
      choices.map((choice) => button(String(choice), () => answer({ answer: choice }))),
      dismiss,
    );
  }
  const control = input("answer", {
    required: true,
    ariaLabel: "Your answer",
    placeholder: "Your answer",
  });
  return form(control, "Answer", answer, { beside: dismiss });
}
