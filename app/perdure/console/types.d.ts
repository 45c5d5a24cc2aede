// The API's types, for the console's comments. `make console-types` makes them from /openapi.json.

import type { components, paths } from "../../../build/console/api";

type Json<Operation> = Operation extends { responses: infer Responses }
  ? Responses[keyof Responses & (200 | 201 | 202)] extends { content: { "application/json": infer Body } }
    ? Body
    : null
  : never;

type Operation<Method extends string, Route extends string> = `/api/${Route}` extends keyof paths
  ? paths[`/api/${Route}`][Method & keyof paths[`/api/${Route}`]]
  : never;

type IsBuilt<Route extends string> = {} extends Record<Route, 1> ? true : false;

declare global {
  type Api = components["schemas"];

  /** What a route answers. One that is put together at run time needs a type where it is used. */
  type Answer<Method extends string, Route extends string> = IsBuilt<Route> extends true
    ? any
    : Json<Operation<Method, Route>>;

  type Item<Route extends string> = IsBuilt<Route> extends true
    ? any
    : Answer<"get", Route> extends { items: (infer One)[] }
      ? One
      : never;

  type Query<Route extends string> = IsBuilt<Route> extends true
    ? Record<string, unknown>
    : Operation<"get", Route> extends { parameters: { query?: infer Given } }
      ? Given
      : never;

  type Sent<Method extends string, Route extends string> = IsBuilt<Route> extends true
    ? unknown
    : Operation<Method, Route> extends { requestBody?: { content: { "application/json": infer Body } } }
      ? Body
      : never;

  /** The element of a selector such as "a.button". */
  type Selected<Selector extends string> = (Selector extends `${infer Tag}.${string}` ? Tag : Selector) extends infer Tag extends keyof HTMLElementTagNameMap
    ? HTMLElementTagNameMap[Tag]
    : HTMLElement;

  interface PageContext {
    id: string;
    tab?: string;
    query: Record<string, string>;
    me: Api["Me"];
    signal: AbortSignal;
    reload(): Promise<void>;
  }

  interface AgentContext {
    agent: Api["AgentProfile"];
    route: string;
    me: Api["Me"];
    edits: boolean;
    signal: AbortSignal;
    reload(): Promise<void>;
    reloadPage(): Promise<void>;
  }

  interface ThreadContext {
    thread: Api["ThreadDetail"];
    route: string;
    me: Api["Me"];
    changed(): Promise<void>;
  }

  // In browsers, and not yet in TypeScript's library.
  interface JSON {
    rawJSON(text: string): unknown;
    parse(text: string, reviver?: (key: string, value: any, context?: { source: string }) => any): any;
  }

  interface Window {
    trustedTypes?: { createPolicy<Rules>(name: string, rules: Rules): Rules };
  }
}
