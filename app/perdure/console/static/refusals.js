// The API's refusals are worded for programmers. This words them for the person at a form.

import { words } from "./format.js";

/** @type {[RegExp, string][]} */
const REWORDINGS = [
  [/String should match pattern '.*?'(?=;|$)/g, "has characters that are not allowed here"],
  [/String should have at least 1 character|Field required/g, "must not be empty"],
  [/String should have at most (\d+) characters/g, "may have $1 characters at most"],
  [/(?:Input|Value|List) should/g, "must"],
  [/^The answer to '.*?' does not fit: /, "This does not fit: "],
  [/^The interrupt '.*?'/, "This question"],
  [/'([^']+)' is a required property/g, "$1 is missing"],
  [/Additional properties are not allowed \((.*?) (?:was|were) unexpected\)/g, "there is no $1"],
  [/(?:'[^']*'|\S+) is not of type '([aeiou]\w+)'/g, "must be an $1"],
  [/(?:'[^']*'|\S+) is not of type '(\w+)'/g, "must be a $1"],
  [/ does not match '.*?'(?=;|$)/g, " is not in the form that it needs"],
  [/ is not valid under any of the given schemas/g, " is not a value that it takes"],
  [/\$\.([^\s:]+):/g, "$1"],
  [/\$: /g, ""],
  [/^There is no (\w+) '[\da-f-]{32,36}'/, "There is no such $1"],
];

/** With a `form`, a field's name gives way to its label. */
export function explained(error, form) {
  const labelled = (_, start, name) => {
    const control = form?.elements.namedItem(name);
    return `${start}${control?.labels?.[0]?.querySelector("span")?.textContent ?? words(name)}: `;
  };
  if (!error.status) return error.message;
  const reworded = REWORDINGS.reduce((text, rule) => text.replace(...rule), error.message);
  return reworded.replace(/(^|; )([a-z]\w*)(?:\.\w+)*: /g, labelled);
}
