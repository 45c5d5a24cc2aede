// A field for another person's id. Ids are compared exactly, so a slip would reach nobody.

import { get, newId } from "./api.js";
import { fill, h } from "./dom.js";
import { field, input } from "./forms.js";

const suggestions = async (query) => (await get("users", { query })).items.map(({ id }) => id);

export const isKnown = async (user) => (await suggestions(user)).includes(user);

function doubtAbout(user, known) {
  if (!user || known.includes(user)) return {};
  const meant = known.find((id) => id.toLowerCase() === user.toLowerCase());
  return { meant, text: `Nobody here is known as ${user}.${meant ? ` Did you mean ${meant}?` : ""}` };
}

/**
 * `value()` gives the id. It refuses a doubtful one the first time: one in the wrong case, and with
 * `mustBeKnown` any that is unknown. Someone who has never been here is unknown too.
 */
export function userField(name, label, { hint = "", required = false, mustBeKnown = false } = {}) {
  const options = h("datalist", { id: newId() });
  const control = input(name, { required, autocapitalize: "off", spellcheck: false });
  control.setAttribute("list", options.id);
  const note = h("small.doubt", { role: "status" });
  let warnedOf;

  async function look() {
    const user = control.value.trim();
    const known = await suggestions(user);
    const doubt = doubtAbout(user, known);
    if (user === control.value.trim()) {
      fill(options, known.map((value) => h("option", { value })));
      note.textContent = doubt.meant || !known.length ? (doubt.text ?? "") : "";
    }
    return { user, ...doubt };
  }

  async function value() {
    const { user, meant, text } = await look();
    if (!(meant || (text && mustBeKnown)) || user === warnedOf) return user;
    warnedOf = user;
    note.textContent = "";
    throw new Error(`${text} Correct it, or submit it again to keep it.`);
  }

  control.oninput = control.onfocus = () => look().catch(() => {});
  const element = field(label, control, hint);
  element.append(options, note);
  const clear = () => (control.value = note.textContent = "");
  return { element, value, clear };
}
