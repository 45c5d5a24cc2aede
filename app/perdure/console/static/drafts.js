// What a person has typed and not yet sent. It lasts as long as the tab, and is theirs alone.

const STORE = `perdure.drafts:${location.pathname}`;

let kept = JSON.parse(sessionStorage.getItem(STORE) ?? "{}");

function persist() {
  try {
    sessionStorage.setItem(STORE, JSON.stringify(kept));
  } catch {
    sessionStorage.removeItem(STORE); // Too much for it. They still outlast a change of page.
  }
}

export const drafts = {
  get: (key) => kept[`/${key}`],

  /** With no value, the draft is dropped. */
  set(key, value) {
    kept[`/${key}`] = value;
    persist();
  },

  /** Drops them all, unless they are this person's. @param {Api["Me"]} [me] */
  keepFor(me) {
    const person = me && JSON.stringify([me.tenant, me.id]);
    if (kept.person !== person) kept = { person };
    persist();
  },
};
