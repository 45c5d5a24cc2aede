// A click reaches what was aimed at, however the page is redrawn meanwhile.

import { ROW, h, keyOf, labelOf } from "./dom.js";

const HESITATION_MILLISECONDS = 800; // Longer than a double click, or the time taken to react.

const firstSeen = new Map();
let pointer; // Where it last was.
let held; // The row there, and its place on the screen.
let firstClicked;
let undo = [];

/** The element's buttons do nothing for a moment. */
export function hesitate(element, milliseconds = HESITATION_MILLISECONDS) {
  for (const button of element.querySelectorAll("button")) {
    button.ariaDisabled = "true";
    clearTimeout(button.hesitation);
    button.hesitation = setTimeout(() => (button.ariaDisabled = null), milliseconds);
  }
  return element;
}

/** Hesitates when a `version` is first shown, and not each time that it is redrawn. */
export function hesitateIfNew(element, version) {
  if (!firstSeen.has(version)) firstSeen.set(version, performance.now());
  const left = firstSeen.get(version) + HESITATION_MILLISECONDS - performance.now();
  return left > 0 ? hesitate(element, left) : element;
}

const rowOf = (target) => target?.closest("[data-key]") ?? target?.closest(ROW);
const offers = (row) => [...row.querySelectorAll("button")].map(labelOf).join();

function hold(target) {
  const row = rowOf(target);
  // A row of links alone decides nothing, and may move.
  if (!row?.matches(".gap, :has(button)"))
    return held?.row.parentElement?.contains(target) || release();
  const siblings = [...row.parentElement.children];
  const above = siblings.slice(0, siblings.indexOf(row)).filter((each) => each.matches(ROW));
  const { top, height } = row.getBoundingClientRect();
  const scope = row.closest("dialog, main");
  held = { row, key: keyOf(row), above: new Set(above.map(keyOf)), top, height, scope };
}

function release() {
  held = undefined;
  for (const step of undo.splice(0)) step();
}

function setUntilRelease(element, property, value) {
  if (!element.style.getPropertyValue(property))
    undo.push(() => element.style.removeProperty(property));
  element.style.setProperty(property, value);
}

/** Stands where the held row stood, so that no other slides into its place. */
function leaveGap(rows) {
  const gap = h(".gap", { "data-key": held.key }, "This has left the list.");
  const previous = rows.findLast((row) => held.above.has(keyOf(row)));
  if (previous) previous.after(gap);
  else rows[0].before(gap);
  undo.push(() => gap.remove());
  return gap;
}

function keepStill() {
  if (!held) return;
  const { scope, key, top, height } = held;
  const rows = [...scope.querySelectorAll(ROW)].filter((row) => rowOf(row) === row);
  if (!rows.length) return;
  const row = rows.find((each) => keyOf(each) === key) ?? leaveGap(rows);
  if (offers(row) !== offers(held.row)) hesitate(row);
  held.row = row;
  setUntilRelease(row, "min-height", `${height}px`);

  // Scrolling makes up for a change above the row, with room added where the page has too little.
  const drift = () => Math.round(row.getBoundingClientRect().top - top);
  if (!drift()) return;
  const list = row.parentElement;
  list.style.removeProperty("margin-top");
  scope.scrollBy(0, drift());
  if (drift() < 0) setUntilRelease(list, "margin-top", `${-drift()}px`);
  if (drift() > 0) {
    setUntilRelease(scope, "--room", `${scope.clientHeight + drift()}px`);
    scope.scrollBy(0, drift());
  }
}

function pointAt({ target, clientX, clientY }) {
  pointer = [clientX, clientY];
  hold(target);
}

function screenClick(event) {
  if (event.detail) pointAt(event); // A finger has no moves before its tap.
  const button = event.target.closest("button");
  if (event.detail === 1) firstClicked = button;
  const strayed = event.detail > 1 && button !== firstClicked;
  if (!button || !(strayed || button.ariaDisabled)) return;
  event.preventDefault();
  event.stopPropagation();
}

export function guardPointer() {
  addEventListener("click", screenClick, true);
  addEventListener("pointermove", pointAt);
  addEventListener("scroll", () => held && hold(document.elementFromPoint(pointer[0], pointer[1])), true);
  addEventListener("input", ({ target }) => rowOf(target) || release()); // A filter has changed.
  addEventListener("hashchange", () => {
    release();
    firstSeen.clear();
  });
  new MutationObserver(keepStill).observe(document.body, { childList: true, subtree: true });
}
