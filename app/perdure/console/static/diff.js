// Two texts compared line by line.

import { h } from "./dom.js";

const MAX_CELLS = 4_000_000; // Beyond this, the part that changed is shown as replaced whole.

export function diff(before, after) {
  const [a, b] = [before, after].map((text) => (text ? text.trimEnd().split(/\r?\n/) : []));
  /** @type {HTMLElement[][]} */
  const [head, tail] = [[], []];
  while (head.length < a.length && a[head.length] === b[head.length])
    head.push(h("span", a[head.length]));
  for (const lines of [a, b]) lines.splice(0, head.length);
  while (a.length && a.at(-1) === b.at(-1)) {
    tail.push(h("span", a.pop()));
    b.pop();
  }
  return h("pre.diff", head, changes(a, b), tail.reverse());
}

function changes(a, b) {
  if (a.length * b.length > MAX_CELLS)
    return [a.map((line) => h("del", line)), b.map((line) => h("ins", line))];
  // common[i][j] is the length of the longest common subsequence of a from i and b from j.
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] =
        a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const lines = [];
  for (let [i, j] = [0, 0]; i < a.length || j < b.length;) {
    if (a[i] === b[j]) {
      lines.push(h("span", a[i++]));
      j++;
    } else if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])) {
      lines.push(h("del", a[i++]));
    } else {
      lines.push(h("ins", b[j++]));
    }
  }
  return lines;
}
