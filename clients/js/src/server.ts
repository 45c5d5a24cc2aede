import { type BaseEvent, EventType, type HttpAgent, type RunStartedEvent } from "@ag-ui/client";
import { PerdureError, refusalOf } from "./errors.js";
import { framesOf } from "./frames.js";
import type { components } from "./openapi.js";
import { Retries } from "./retries.js";

const AG_UI_ROUTE = /\/agents\/[^/]+\/ag-ui$/;

export interface Patience {
  /** How long to keep trying after a stream is cut. 120 by default. */
  reconnectSeconds: number;
  /** A connection that is silent for this long counts as cut. 60 by default, or four pings. */
  silenceSeconds: number;
}

/** It is read for each request, so a renewed token is sent from then on. */
type Access = Pick<HttpAgent, "url" | "headers" | "fetch"> & Patience;
type Call = [url: string, init?: RequestInit];

export const isEnding = ({ type }: BaseEvent) =>
  type === EventType.RUN_FINISHED || type === EventType.RUN_ERROR;

export function checkUrl(url: string): void {
  if (!AG_UI_ROUTE.test(url)) {
    throw new TypeError(`url must end in /api/agents/{agent}/ag-ui, and is "${url}".`);
  }
}

/** The routes that a chat needs, with streams that go on after a cut. */
export class Server {
  constructor(private readonly access: Access) {}

  /** Starts a run, and reads it to its end. `onRun` is told its id as soon as it exists. */
  async *run(
    runId: string,
    init: RequestInit,
    signal: AbortSignal,
    onRun: (runId: string) => void,
  ): AsyncGenerator<BaseEvent> {
    const request = (after?: string): Call =>
      after ? [this.address`runs/${runId}/events?after=${after}`] : [this.access.url, init];
    for await (const event of this.stream(request, signal, isEnding, () => onRun(runId))) {
      if (event.type === EventType.RUN_STARTED) {
        runId = (event as RunStartedEvent).runId; // A repeated answer joins the first one's run.
        onRun(runId);
      }
      yield event;
    }
  }

  /** The live run or a summary, and then all that happens. Nothing if there is no such thread. */
  async *thread(threadId: string, signal: AbortSignal): AsyncGenerator<BaseEvent> {
    const url = this.address`threads/${threadId}/events?follow=true`;
    const request = (after?: string): Call => [after ? `${url}&after=${after}` : url];
    try {
      yield* this.stream(request, signal, () => false);
    } catch (error) {
      if (!(error instanceof PerdureError && error.code === "thread_not_found")) throw error;
    }
  }

  async cancel(runId: string): Promise<void> {
    await this.json([this.address`runs/${runId}/cancel`, { method: "POST" }], true);
  }

  async liveRunId(threadId: string): Promise<string | undefined> {
    const url = this.address`runs?status=running&threadId=${threadId}`;
    return (await this.json<{ items: components["schemas"]["RunSummary"][] }>([url])).items[0]?.id;
  }

  me(): Promise<components["schemas"]["Me"]> {
    return this.json([this.address`me`]);
  }

  private async json<T>(call: Call, hadContact = false): Promise<T> {
    const retries = new Retries(this.access.reconnectSeconds, hadContact);
    for (;;) {
      try {
        const deadline = AbortSignal.timeout(this.access.silenceSeconds * 1000);
        return await (await this.send(call, deadline)).json();
      } catch (error) {
        await retries.after(error, new AbortController().signal);
      }
    }
  }

  /** Reads on after the last event, since to hang up would cancel an `on-disconnect` agent. */
  private async *stream(
    request: (after?: string) => Call,
    signal: AbortSignal,
    isLast: (event: BaseEvent) => boolean,
    onOpen?: () => void,
  ): AsyncGenerator<BaseEvent> {
    const retries = new Retries(this.access.reconnectSeconds, false);
    let lastId: string | undefined;
    let ended = false;
    while (!ended) {
      const attempt = new AbortController();
      let silence: ReturnType<typeof setTimeout> | undefined;
      const listen = () => {
        clearTimeout(silence);
        silence = setTimeout(() => attempt.abort(), this.access.silenceSeconds * 1000);
      };
      try {
        listen();
        const either = AbortSignal.any([signal, attempt.signal]);
        const response = await this.send(request(lastId), either);
        if (!response.headers.get("content-type")?.startsWith("text/event-stream")) {
          throw new PerdureError(`${this.access.url} did not answer with events.`);
        }
        retries.reached();
        onOpen?.();
        for await (const { id, data } of framesOf(response, listen)) {
          retries.succeeded();
          if (data === undefined) continue;
          const event: BaseEvent = JSON.parse(data);
          [lastId, ended] = [id ?? lastId, isLast(event)];
          yield event;
        }
        throw new Error("The stream was closed.");
      } catch (error) {
        if (!ended) await retries.after(error, signal);
      } finally {
        clearTimeout(silence);
        attempt.abort();
      }
    }
  }

  private async send([url, init]: Call, signal: AbortSignal): Promise<Response> {
    const { fetch, headers } = this.access;
    const response = await fetch(url, { headers, ...init, signal });
    if (!response.ok) throw await refusalOf(response);
    return response;
  }

  private address(parts: TemplateStringsArray, ...values: string[]): string {
    const path = String.raw(parts, ...values.map(encodeURIComponent));
    return `${this.access.url.replace(AG_UI_ROUTE, "")}/${path}`;
  }
}
