import {
  type AbstractAgent,
  type AGUIEvent,
  type BaseEvent,
  EventType,
  type Interrupt,
  type Message,
} from "@ag-ui/client";
import {
  catchError,
  defer,
  EMPTY,
  exhaustMap,
  filter,
  fromEvent,
  merge,
  type Observable,
  repeat,
  Subject,
  startWith,
  switchMap,
  take,
  tap,
  timer,
} from "rxjs";
import { pauseMs } from "./retries.js";

const LONGEST_PAUSE_MS = 30_000;

/**
 * While the agent is idle, reads the thread's events and calls `restore` at the first that is news.
 *
 * They are not applied here, since chat libraries take an agent that is reading for a busy one.
 */
export function follow(
  agent: AbstractAgent,
  threadEvents: () => Observable<BaseEvent>,
  restore: () => Promise<unknown>,
): () => void {
  const turned = new Subject<void>();
  let fruitless = 0;
  let storedThread: string | undefined;
  let answerRefused = false; // A page puts a question away as it answers, and needs it again.

  const listening = agent.subscribe({
    onRunInitialized: ({ input }) => {
      answerRefused ||= Boolean(input.resume?.length);
      turned.next();
    },
    onRunStartedEvent: ({ event }) => {
      [storedThread, answerRefused, fruitless] = [event.threadId, false, 0];
    },
    onRunFinalized: () => turned.next(),
  });

  const firstNews = () => {
    let exists = false;
    return threadEvents().pipe(
      tap({
        next: ({ type }) => {
          exists ||= type === EventType.RUN_STARTED || type === EventType.RUN_ERROR;
          if (type === EventType.RUN_FINISHED) fruitless = 0;
        },
        complete: () => {
          if (exists || storedThread !== agent.threadId) return;
          [storedThread, agent.pendingInterrupts] = [undefined, []]; // Deleted, or taken away.
          agent.setMessages([]);
        },
      }),
      filter((event) => answerRefused || isNews(event as AGUIEvent, agent)),
      take(1),
      catchError(() => EMPTY),
    );
  };
  const news = defer(() => timer(pauseMs(fruitless++, LONGEST_PAUSE_MS))).pipe(
    switchMap(firstNews),
    repeat(),
  );

  // A browser has few connections to a host, so a hidden tab gives its own up.
  const page: Document | undefined = globalThis.document;
  const shownOrHidden = page ? fromEvent(page, "visibilitychange") : EMPTY;
  const following = merge(turned, shownOrHidden.pipe(tap(() => (fruitless = 0))))
    .pipe(
      startWith(undefined),
      switchMap(() => (agent.isRunning || page?.hidden ? EMPTY : news)),
      exhaustMap(() => restore().catch(() => {})), // The agent's subscribers are told.
    )
    .subscribe();

  return () => {
    listening.unsubscribe();
    following.unsubscribe();
  };
}

function isNews(event: AGUIEvent, agent: AbstractAgent): boolean {
  switch (event.type) {
    case EventType.CUSTOM:
      return event.name === "perdure.runtime_context"; // Every run has it, and no summary.
    case EventType.MESSAGES_SNAPSHOT:
      return !holdsAll(agent.messages, event.messages);
    case EventType.RUN_FINISHED: {
      const open = event.outcome?.type === "interrupt" ? event.outcome.interrupts : [];
      return idsOf(open) !== idsOf(agent.pendingInterrupts);
    }
    default:
      return false;
  }
}

/** A page may have more, such as a message that it could not send. */
function holdsAll(shown: Message[], stored: Message[]): boolean {
  const byId = new Map(shown.map((message) => [message.id, message]));
  return stored.every(({ id, content }) => {
    const own = byId.get(id);
    return own && (typeof content !== "string" || content === (own.content ?? ""));
  });
}

function idsOf(interrupts: Interrupt[]): string {
  return JSON.stringify(interrupts.map(({ id }) => id).sort());
}
