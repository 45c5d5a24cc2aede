// The people who have access to something, and a form to add one.

import { all, put, remove } from "./api.js";
import { h, path } from "./dom.js";
import { field, form } from "./forms.js";
import { isKnown, userField } from "./user-field.js";
import { iconButton, item, list, region, select } from "./widgets.js";

/** `levels` maps each level to its label. */
export function accessEditor(route, levels) {
  const of = (user) => route + path`/access/${user}`;
  const people = region(async (reload) => {
    /** @param {Api["Grant"]} grant */
    const row = async ({ user, level }) =>
      item(
        user,
        !(await isKnown(user)) && h("small.doubt", "Nobody has been here under this id yet."),
        h("span.muted", levels[level]),
        iconButton(`Remove ${user}`, "close", () => remove(of(user)).then(reload)),
      );
    const grants = await all(`${route}/access`);
    return list(await Promise.all(grants.map(row)), "Not shared with anyone.");
  });
  const person = userField("user", "User", { required: true });
  const fields = h(
    ".fields",
    person.element,
    field("Access", select(levels, { name: "level" })),
  );
  const share = async ({ level }) => {
    await put(of(await person.value()), { level });
    person.clear();
    await people.reload();
  };
  return [form(fields, "Share", share), people];
}
