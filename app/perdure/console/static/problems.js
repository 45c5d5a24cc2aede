// What discovery found wrong in the project's files.

import { all } from "./api.js";
import { h } from "./dom.js";
import { notice, section } from "./widgets.js";

/** Only `perdure dev` has any. With `agent`, those in its own files. */
export async function problems(me, agent) {
  const found = me.dev ? await all("debug/problems") : [];
  const isIts = ({ file }) =>
    file.split("/").some((part) => part === agent || part.startsWith(`${agent}.`));
  const shown = found
    .filter((problem) => !agent || isIts(problem))
    .map(({ file, line, level, message }) =>
      notice(level === "error" ? "bad" : "warn", h("code", `${file}:${line}`), h("p", message)),
    );
  return (
    shown.length > 0 && section("Problems", "A file with an error is not loaded.", null, shown)
  );
}
