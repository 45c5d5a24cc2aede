// Saving what a route gives. A plain link could not send the key.

import { request } from "./api.js";
import { h } from "./dom.js";

const KEPT_MILLISECONDS = 60_000; // The browser reads it after the click.

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MILLISECONDS);
}

export const download = async (route, name) => save(await (await request("GET", route)).blob(), name);
