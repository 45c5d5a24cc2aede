// The public HTTP API, found beside the console wherever that is mounted.

import { withQuery } from "./dom.js";
import { drafts } from "./drafts.js";
import { megabytes, parse } from "./format.js";

const ROOT = new URL("../", location.href);
const KEY = `perdure.key:${ROOT.pathname}`;
const SESSION = `perdure.session:${ROOT.pathname}`; // Changes at each sign-out, in any tab.
const SIGNED_OUT = ["unauthenticated", "token_expired"];

export class Problem extends Error {
  /** `status` is 0 where no answer came. */
  constructor(status, message, code) {
    super(message);
    this.status = status;
    this.code = code;
  }

  get passing() {
    if (this.code === "budget_exceeded") return false;
    return this.status === 0 || this.status === 429 || this.status >= 502;
  }
}

const session = () => localStorage.getItem(SESSION) ?? "";
const signedOutElsewhere = () => (sessionStorage.getItem(SESSION) ?? "") !== session();

// A tab that was closed or asleep at a sign-out comes back with its storage.
if (signedOutElsewhere()) {
  sessionStorage.removeItem(KEY);
  drafts.keepFor();
}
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

/** As the latest request found it. It has the event "change", for when it goes down or is back. */
export const server = Object.assign(new EventTarget(), { down: false, maxRequestBytes: Infinity });

function noteServer(down) {
  if (server.down === down) return;
  server.down = down;
  server.dispatchEvent(new Event("change"));
}

const unreachable = () => new Problem(0, "The server could not be reached.");

function refused(problem) {
  if (problem.status === 401) credentials.onRefused();
  return problem;
}

/**
 * @param {string} method @param {string} route
 * @param {{body?: any, headers?: Record<string, string>, signal?: AbortSignal}} [options]
 */
export async function request(method, route, { body, headers = {}, signal } = {}) {
  if (method !== "GET" && route !== "render") await credentials.beforeChange();
  if (credentials.key) headers.Authorization = `Bearer ${credentials.key}`;
  if (body !== undefined && !(body instanceof Blob)) {
    [body, headers["Content-Type"]] = [JSON.stringify(body), "application/json"];
  }
  const size = body === undefined ? 0 : new Blob([body]).size;
  if (size > server.maxRequestBytes) {
    const limit = megabytes(server.maxRequestBytes);
    throw new Problem(413, `${body.name ?? "This"} is ${megabytes(size)}, and the limit is ${limit}.`);
  }
  const url = new URL(`api/${route}`, ROOT);
  const response = await fetch(url, { method, headers, signal, body, cache: "no-store" }).catch(() => {
    if (signal?.aborted) throw signal.reason;
    noteServer(true);
    throw unreachable();
  });
  const { status } = response;
  const { detail, code } = response.ok ? {} : await response.json().catch(() => ({}));
  const isProxys = status >= 502 && !code; // Our own answers all have one.
  noteServer(isProxys);
  if (response.ok) return response;
  const message = isProxys ? unreachable().message : (detail ?? `The server answered ${status}.`);
  throw refused(new Problem(status, message, code));
}

async function json(method, route, body) {
  const response = await request(method, route, { body });
  return response.status === 204 ? null : parse(await response.text());
}

/** @type {<Route extends string>(route: Route, query?: Query<Route>) => Promise<Answer<"get", Route>>} */
export const get = (route, query) => json("GET", withQuery(route, query ?? {}));
/** @type {<Route extends string>(route: Route, body?: Sent<"post", Route>) => Promise<Answer<"post", Route>>} */
export const post = (route, body) => json("POST", route, body);
export const put = (route, body) => json("PUT", route, body);
export const patch = (route, body) => json("PATCH", route, body);
export const remove = (route) => json("DELETE", route);

/**
 * Every item of a list.
 * @type {<Route extends string>(route: Route, query?: Query<Route>) => Promise<Item<Route>[]>}
 */
export const all = async (route, query) => (await firstItems(route, query, Infinity)).items;

/** At least `wanted` items, if the list has them, as one page. @param {string} route */
export async function firstItems(route, query, wanted) {
  const items = [];
  let nextCursor;
  do {
    const page = await get(route, { ...query, cursor: nextCursor });
    items.push(...page.items);
    nextCursor = page.nextCursor;
  } while (nextCursor && items.length < wanted);
  return { items, nextCursor };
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
      rest = frames.pop() ?? "";
      for (const frame of frames) {
        const [, seq, data] = frame.match(/^(?:id: (\S+)\n)?data: (.*)$/s) ?? [];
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
      resolve(undefined);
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
    reader.onload = () => resolve(String(reader.result).replace(/^.*,/s, ""));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}
