// Forms and dialogs. A refused form keeps what was typed, and says why.

import { fill, h, keepFocus } from "./dom.js";
import { drafts } from "./drafts.js";
import { parse } from "./format.js";
import { explained } from "./refusals.js";
import { button, iconButton, notice } from "./widgets.js";

export const field = (label, control, hint) =>
  h(".field", h("label", h("span", label), control), hint && h("small.muted", hint));

export const input = (name, properties) => h("input", { name, autocomplete: "off", ...properties });

export const textarea = (name, properties) => h("textarea", { name, rows: 4, ...properties });

export const editor = (name, value, rows = 14) =>
  h("textarea.code", { name, value, rows, spellcheck: false, required: true });

export const checkbox = (name, label, properties) =>
  /** @type {HTMLLabelElement & {control: HTMLInputElement}} */ (
    h("label.check", h("input", { type: "checkbox", name, ...properties }), label)
  );

export function jsonIn(text) {
  try {
    return parse(text);
  } catch {
    throw new Error("This is not JSON. Check its quotes, commas and brackets.");
  }
}

/**
 * Fields whose values are kept under `key` until their form succeeds or is cancelled, so that they
 * outlast a closed dialog, another page and a reload. Passwords and files are not kept.
 */
export function drafted(key, ...fields) {
  const element = h(".stack", { "data-draft": key }, fields);
  /** @type {NodeListOf<HTMLInputElement>} */
  const controls = element.querySelectorAll("[name]:not([type=password], [type=file])");
  const isBox = ({ type }) => type === "checkbox";
  const idOf = (control) => (isBox(control) ? `${control.name}/${control.value}` : control.name);
  const read = () =>
    Object.fromEntries([...controls].map((each) => [idOf(each), isBox(each) ? each.checked : each.value]));
  const write = (values) => {
    for (const control of controls)
      if (idOf(control) in values)
        Object.assign(control, { [isBox(control) ? "checked" : "value"]: values[idOf(control)] });
    for (const control of controls) control.dispatchEvent(new Event("input"));
  };
  const [initial, draft] = [read(), drafts.get(key)];
  element.addEventListener("input", () => {
    const values = read();
    drafts.set(key, JSON.stringify(values) === JSON.stringify(initial) ? undefined : values);
  });
  if (!draft) return element;
  write(draft);
  const discard = () => {
    write(initial);
    drafts.set(key, undefined);
    controls[0].focus();
    note.remove();
  };
  const note = h(".row.kept", h("small.muted", "Your unsaved changes were kept."), button("Discard", discard, { kind: "quiet" }));
  element.append(note);
  return element;
}

function dropDrafts(scope) {
  for (const { dataset } of scope.querySelectorAll("[data-draft]")) drafts.set(dataset.draft, undefined);
}

/**
 * `action` gets the values by name, and the FormData for names that repeat.
 * @param {unknown} fields @param {string} label
 * @param {(values: any, data: FormData) => unknown} action
 * @param {{kind?: string, beside?: unknown}} [options]
 */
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
      dropDrafts(element);
      fill(problem);
    } catch (error) {
      fill(problem, notice("bad", explained(error, element)));
      problem.scrollIntoView({ block: "nearest" });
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
  document.body.append(fill(element, h(".heading", h("h2", title), close), content));
  element.showModal();
  /** @type {HTMLElement | null} */ (element.querySelector("input, textarea, select"))?.focus();
  return element;
}

/** A form in a dialog, which closes once the action has succeeded. */
export function ask(title, fields, label, action, kind) {
  const submit = async (...values) => {
    await action(...values);
    element.close();
  };
  const beside = button("Cancel", () => {
    dropDrafts(element);
    element.close();
  });
  const element = dialog(title, form(fields, label, submit, { kind, beside }));
}

export const deleteButton = (name, consequence, action) =>
  iconButton(`Delete ${name}`, "trash", () =>
    ask(`Delete ${name}?`, typeof consequence === "string" ? h("p", consequence) : consequence, "Delete", action, "danger"),
  );
