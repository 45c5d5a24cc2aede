// A form for a flat JSON Schema, such as an MCP server asks a person to fill in.

import { h } from "./dom.js";
import { checkbox, drafted, field, form, input } from "./forms.js";

const INPUT_TYPES = { email: "email", uri: "url", date: "date" };

const options = (schema) =>
  schema.enum.map((value, index) => [index, String(schema.enumNames?.[index] ?? value), value]);

/**
 * The element, and a function from the FormData to its value.
 * @returns {[HTMLElement, (data: any) => unknown]}
 */
function control(name, label, schema, required) {
  const { type, description, default: preset } = schema;
  if (type === "boolean") {
    return [checkbox(name, label, { checked: preset === true }), (data) => data.has(name)];
  }
  if (type === "array" && schema.items?.enum) {
    const boxes = options(schema.items).map(([index, text, value]) =>
      checkbox(name, text, { value: index, checked: preset?.includes?.(value) }),
    );
    const read = (data) => data.getAll(name).map((index) => schema.items.enum[index]);
    return [h("fieldset", h("legend", label), boxes), read];
  }
  if (schema.enum) {
    const listed = options(schema).map(([index, text, value]) =>
      h("option", { value: index, selected: value === preset }, text),
    );
    const select = h("select", { name, required }, h("option", { value: "" }), listed);
    return [field(label, select, description), (data) => schema.enum[data.get(name)]];
  }
  const isNumber = type === "number" || type === "integer";
  const kind = isNumber
    ? { type: "number", step: type === "integer" ? 1 : "any" }
    : { type: INPUT_TYPES[schema.format] ?? "text" };
  const read = (data) => {
    const text = data.get(name);
    if (text === "") return undefined;
    return isNumber ? Number(text) : type === "array" ? text.split(/\s*,\s*/) : text;
  };
  return [field(label, input(name, { ...kind, required, value: preset ?? "" }), description), read];
}

export function schemaForm({ properties, required }, submit, beside, draftKey) {
  // The controls go by number, since a name such as "action" would hide a property of the form.
  const controls = Object.entries(properties).map(([key, schema], index) => {
    const [element, read] = control(`field-${index}`, schema.title ?? key, schema, required.includes(key));
    return { key, element, read };
  });
  const send = (_, data) =>
    submit(Object.fromEntries(controls.map(({ key, read }) => [key, read(data)])));
  const fields = controls.map(({ element }) => element);
  return form(drafted(draftKey, fields), "Answer", send, { beside });
}
