// For admins: a copy of all that is held about a person, and erasing it.

import { get, remove } from "../../../console/static/api.js";
import { h, path } from "../../../console/static/dom.js";
import { download } from "../../../console/static/download.js";
import { pages } from "../../../console/static/extensions.js";
import { ask, field, input } from "../../../console/static/forms.js";
import { button, dotted, item, list, notice, page, region, toast } from "../../../console/static/widgets.js";

const ICON = "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4 21c0-4 3.5-6 8-6s8 2 8 6";
const SHOWN = 50;
const WHAT_GOES =
  "Their runs stop. Their threads, files, memories, skills, secrets, keys, agents, tasks, automations and ratings " +
  "are deleted, and so are their words in other people's threads. Usage and the audit log stay under a pseudonym.";

function confirmErasure(user, me, erased) {
  const fields = [
    h("p", WHAT_GOES),
    notice("warn", "This cannot be undone.", user === me.id && " It is your own account."),
    field(`Type ${user} to confirm`, input("typed", { required: true, autocapitalize: "off", spellcheck: false })),
  ];
  async function erase({ typed }) {
    if (typed.trim() !== user.trim()) throw new Error(`That is not ${user}. Nothing was erased.`);
    await remove(path`users/${user}`);
    toast(`Nothing of ${user} is left.`);
    erased();
  }
  ask(`Erase ${user}?`, fields, "Erase", erase, "danger");
}

/** @param {PageContext} context */
function peoplePage({ me }) {
  const search = input("user", { type: "search", ariaLabel: "Find a person", placeholder: "Find a person" });
  const people = region(async (reload) => {
    const typed = search.value.trim();
    const known = (await get("users", { query: typed, limit: SHOWN })).items.map(({ id }) => id);
    const row = (user, note = "") =>
      item(
        user,
        dotted(user === me.id && "You", note),
        button("Export", () => download(path`users/${user}/export`, `${user}.json`), { kind: "quiet" }),
        button("Erase", () => confirmErasure(user, me, reload), { kind: "quiet" }),
      );
    // Someone with no key or thread of their own may still have written in another's.
    const unlisted = typed && !known.includes(typed) ? [row(typed, "Nobody with this id has a key or a thread")] : [];
    return [
      list([...known.map((user) => row(user)), ...unlisted], "Nobody is here yet."),
      known.length === SHOWN && h("p.muted", "There may be more. Type part of an id to find them."),
    ];
  });
  search.oninput = people.reload;
  return page("People", "Export all that is held about a person, or erase it.", search, people);
}

pages.add({ name: "people", order: 92, label: "People", symbol: ICON, shownTo: (me) => me.admin, show: peoplePage });
