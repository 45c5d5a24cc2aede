// The public HTTP API, found beside the console wherever that is mounted.

import { withQuery } from "./dom.js";
import { parse } from "./format.js";

const ROOT = new URL("../", location.href);
const KEY = `perdure.key:${ROOT.pathname}`;
const SESSION = `perdure.session:${ROOT.pathname}`; // Changes at each sign-out, in any tab.
const SIGNED_OUT = ["unauthenticated", "token_expired"];

export class Problem extends Error {
  /** `status` is 0 where no answer came. */
  constructor(status, message, code) {
    super(message);
    Object.assign(this, { status, code });
  }

  get passing() {
    if (this.code === "budget_exceeded") return false;
    return this.status === 0 || this.status === 429 || this.status >= 502;
  }
}

const session = () => localStorage.getItem(SESSION) ?? "";
const signedOutElsewhere = () => (sessionStorage.getItem(SESSION) ?? "") !== session();

// A tab that was closed or asleep at a sign-out comes back with its storage.
if (signedOutElsewhere()) sessionStorage.removeItem(KEY);
sessionStorage.setItem(SESSION, session());

export const credentials = {
  // Read once, so that a tab never takes on the key of someone who signs in later.
  key: sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY),
  get ended() {
    return signedOutElsewhere();
  },
  keep(key, lasting) {
    this.forget();
    (lasting ? localStorage : sessionStorage).setItem(KEY, (this.key = key));
  },
  forget() {
    this.key = null;
    sessionStorage.removeItem(KEY);
    localStorage.removeItem(KEY);
  },
  forgetInEveryTab() {
    this.forget();
    localStorage.setItem(SESSION, newId());
  },
  onRefused() {},
  async beforeChange() {},
};

const unreachable = () => new Problem(0, "The server cannot be reached.");

function refused(problem) {
  if (problem.status === 401) credentials.onRefused(problem);
  return problem;
}

export async function request(method, route, { body, signal, accept } = {}) {
  if (method !== "GET" && route !== "render") await credentials.beforeChange();
  const headers = accept ? { Accept: accept } : {};
  if (credentials.key) headers.Authorization = `Bearer ${credentials.key}`;
  if (body !== undefined && !(body instanceof Blob)) {
    [body, headers["Content-Type"]] = [JSON.stringify(body), "application/json"];
  }
  const options = { method, headers, signal, body, cache: "no-store" };
  const response = await fetch(new URL(`api/${route}`, ROOT), options).catch(() => {
    throw signal?.aborted ? signal.reason : unreachable();
  });
  if (response.ok) return response;
  const { detail, code } = await response.json().catch(() => ({}));
  const { status } = response;
  throw refused(new Problem(status, detail ?? `The server answered ${status}.`, code));
}

async function json(method, route, body) {
  const response = await request(method, route, { body });
  return response.status === 204 ? null : parse(await response.text());
}

export const get = (route, query = {}) => json("GET", withQuery(route, query));
export const post = (route, body) => json("POST", route, body);
export const put = (route, body) => json("PUT", route, body);
export const patch = (route, body) => json("PATCH", route, body);
export const remove = (route) => json("DELETE", route);

/** For a route that takes no version: refuses unless it still gives the values that were `seen`. */
export async function requireUnchanged(route, seen) {
  const now = await get(route);
  if (Object.keys(seen).some((name) => now[name] !== seen[name]))
    throw new Problem(409, "This has changed since it was shown. Reload the page to see how.");
}

/** Every item of a list. */
export async function all(route, query = {}) {
  const items = [];
  let cursor;
  do {
    const page = await get(route, { ...query, cursor });
    items.push(...page.items);
    cursor = page.nextCursor;
  } while (cursor);
  return items;
}

/** The events of a response, with the id of each as `seq`. EventSource cannot send a key. */
export async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  try {
    let rest = "";
    for (;;) {
      const { done, value } = await reader.read().catch(() => {
        throw unreachable();
      });
      if (done) return;
      const frames = (rest + value).split("\n\n");
      rest = frames.pop();
      for (const frame of frames) {
        const [, seq, data] = frame.match(/^(?:id: (\d+)\n)?data: (.*)$/s) ?? [];
        if (!data) continue;
        const event = parse(data);
        // It is the reader's credential that has ended then, and not the run.
        if (event.type === "RUN_ERROR" && SIGNED_OUT.includes(event.code))
          throw refused(new Problem(401, event.message, event.code));
        yield { ...event, seq };
      }
    }
  } finally {
    reader.cancel().catch(() => {}); // A browser has only six connections to a server.
  }
}

/** Resolves after the time, or as soon as the signal is given. */
export function pause(milliseconds, signal) {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : milliseconds);
    signal?.addEventListener("abort", end);
  });
}

/** Repeats `look` while the page is in view. A failure waits for the next time. */
export async function poll(milliseconds, signal, look) {
  for (;;) {
    await pause(milliseconds, signal);
    if (signal.aborted) return;
    if (!document.hidden) await look().catch(() => {});
  }
}

// Not crypto.randomUUID, which a page served over plain HTTP lacks.
export const newId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");

export function base64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.slice(reader.result.lastIndexOf(",") + 1));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}
