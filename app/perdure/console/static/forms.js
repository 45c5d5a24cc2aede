// Forms and dialogs. A refused form keeps what was typed, and says why.

import { fill, h, keepFocus } from "./dom.js";
import { button, iconButton, notice } from "./widgets.js";

export const field = (label, control, hint) =>
  h(".field", h("label", h("span", label), control), hint && h("small.muted", hint));

export const input = (name, properties) => h("input", { name, autocomplete: "off", ...properties });

export const textarea = (name, properties) => h("textarea", { name, rows: 4, ...properties });

export const editor = (name, value, rows = 14) =>
  h("textarea.code", { name, value, rows, spellcheck: false, required: true });

export const checkbox = (name, label, properties) =>
  h("label.check", h("input", { type: "checkbox", name, ...properties }), label);

/** `action` gets the values by name, and the FormData for names that repeat. */
export function form(fields, label, action, { kind = "primary", beside } = {}) {
  const problem = h(".problem");
  const submit = h(`button.${kind}`, label);
  const element = h("form", fields, problem, h(".row.end", beside, submit));
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (submit.ariaBusy) return;
    submit.ariaBusy = "true";
    try {
      const data = new FormData(element);
      await action(Object.fromEntries(data), data);
      fill(problem);
    } catch (error) {
      fill(problem, notice("bad", error.message));
    }
    submit.ariaBusy = null;
  };
  return element;
}

export function dialog(title, ...content) {
  const refocus = keepFocus();
  const onclose = () => {
    element.remove();
    refocus();
  };
  const element = h("dialog", { ariaLabel: title, onclose });
  const close = iconButton("Close", "close", () => element.close());
  document.body.append(fill(element, h("header.heading", h("h2", title), close), content));
  element.showModal();
  element.querySelector("input, textarea, select")?.focus();
  return element;
}

/** A form in a dialog, which closes once the action has succeeded. */
export function ask(title, fields, label, action, kind) {
  const submit = async (...values) => {
    await action(...values);
    element.close();
  };
  const beside = button("Cancel", () => element.close());
  const element = dialog(title, form(fields, label, submit, { kind, beside }));
}

export const deleteButton = (name, consequence, action) =>
  iconButton(`Delete ${name}`, "trash", () =>
    ask(`Delete ${name}?`, h("p", consequence), "Delete", action, "danger"),
  );
