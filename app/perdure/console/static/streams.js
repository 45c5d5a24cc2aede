// Following a stream across lost connections, and taking turns at that with other tabs.
//
// Over HTTP/1.1 a browser has six connections to a server for all its tabs, and a stream holds
// one. So a hidden tab holds none, the three in latest use keep theirs, and the rest look in.

import { events, newId, pause, request } from "./api.js";
import { withQuery } from "./dom.js";

const KEPT_STREAMS = 3;
const LOOK_MILLISECONDS = 1000;
const REST_MILLISECONDS = 1500;

const otherTabs = new BroadcastChannel("perdure.streams");
const usedSince = new Set(); // The streams of other tabs that were used later than this tab.
const changes = new EventTarget();
const changed = () => changes.dispatchEvent(new Event("change"));

otherTabs.onmessage = ({ data: { id, open } }) => {
  if (open) usedSince.add(id);
  else usedSince.delete(id);
  changed();
};
document.addEventListener("visibilitychange", changed);

/** Waits until the tab is in view. Gives a signal for when it has to let go of its connection. */
async function takeTurn(signal) {
  while (document.hidden && !signal.aborted)
    await new Promise((resolve) => changes.addEventListener("change", resolve, { once: true }));
  const turn = new AbortController();
  let timer;
  const review = () => {
    if (document.hidden) turn.abort();
    else if (usedSince.size >= KEPT_STREAMS)
      timer ??= setTimeout(() => turn.abort(), LOOK_MILLISECONDS);
  };
  changes.addEventListener("change", review, { signal: turn.signal });
  review();
  return turn;
}

/**
 * Gives each event to `take` until that returns true. `onTrouble` hears of each failure that is
 * tried again, and is called with nothing once the stream is back. Other failures are thrown.
 * @param {string} route
 * @param {{query?: object, signal: AbortSignal, take(event: Api["LogEvent"] & {seq?: string}): unknown, onTrouble?(error?: Error): void}} options
 */
export async function followStream(route, { query, signal, take, onTrouble }) {
  const [id, over] = [newId(), new AbortController()];
  const announce = (open) => {
    if (open) usedSince.clear();
    otherTabs.postMessage({ id, open });
  };
  const whileOpen = { signal: over.signal };
  addEventListener("focus", () => announce(true), whileOpen);
  addEventListener("pagehide", () => announce(false), whileOpen);
  document.addEventListener("visibilitychange", () => announce(!document.hidden), whileOpen);
  announce(!document.hidden);
  let [after, failures] = [undefined, 0];
  try {
    while (!signal.aborted) {
      const turn = await takeTurn(signal);
      const cut = AbortSignal.any([signal, turn.signal]);
      try {
        const response = await request("GET", withQuery(route, { ...query, after }), { signal: cut });
        onTrouble?.();
        for await (const event of events(response)) {
          if (await take(event)) return;
          [after, failures] = [event.seq ?? after, 0];
        }
      } catch (error) {
        if (!cut.aborted && !error.passing) throw error;
        if (!cut.aborted) onTrouble?.(error);
      }
      const rests = turn.signal.aborted;
      turn.abort();
      if (!rests) await pause(Math.min(250 * 2 ** failures++, 3000), signal);
      else if (usedSince.size >= KEPT_STREAMS) await pause(REST_MILLISECONDS, signal);
    }
  } finally {
    over.abort();
    announce(false);
  }
}
