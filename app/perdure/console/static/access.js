// The people who have access to something, and a form to add one.

import { all, put, remove } from "./api.js";
import { h, path } from "./dom.js";
import { field, form, input } from "./forms.js";
import { iconButton, item, list, region, select } from "./widgets.js";

/** `levels` maps each level to its label. */
export function accessEditor(route, levels) {
  const of = (user) => route + path`/access/${user}`;
  const people = region(async (reload) => {
    const row = ({ user, level }) =>
      item(
        user,
        null,
        h("span.muted", levels[level]),
        iconButton(`Remove ${user}`, "close", () => remove(of(user)).then(reload)),
      );
    const grants = await all(`${route}/access`);
    return list(grants.map(row), "Not shared with anyone.");
  });
  const person = input("user", { required: true });
  const fields = h(
    ".fields",
    field("User", person),
    field("Access", select(levels, { name: "level" })),
  );
  const share = async ({ user, level }) => {
    await put(of(user.trim()), { level });
    person.value = "";
    await people.reload();
  };
  return [form(fields, "Share", share), people];
}
