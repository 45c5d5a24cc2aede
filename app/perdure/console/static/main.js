// The shell: navigation, the theme, signing in, and which page an address shows.

import { agentPage } from "./agent.js";
import { agentsPage } from "./agents.js";
import { credentials, get, poll } from "./api.js";
import { automationsPage } from "./automations.js";
import { chatPage } from "./chat.js";
import { fill, h, icon } from "./dom.js";
import { checkbox, field, form, input } from "./forms.js";
import { needsPage, needsCount, recount } from "./needs.js";
import { guardPointer } from "./pointer.js";
import { runPage } from "./run.js";
import { runsPage } from "./runs.js";
import { tasksPage } from "./tasks.js";
import { empty, failure, iconButton, region, toasts } from "./widgets.js";

// `list` is the page at #/name, and `one` that at #/name/id.
const PLACES = new Map([
  ["chat", { label: "Chat", symbol: "chat", list: chatPage, one: chatPage }],
  ["needs-you", { label: "Needs you", symbol: "bell", list: needsPage, extra: needsCount }],
  ["runs", { label: "Runs", symbol: "runs", list: runsPage, one: runPage }],
  ["agents", { label: "Agents", symbol: "agent", list: agentsPage, one: agentPage }],
  ["tasks", { label: "Tasks", symbol: "task", list: tasksPage }],
  ["automations", { label: "Automations", symbol: "clock", list: automationsPage }],
]);
const THEME = "perdure.theme";

const main = h("main", { tabIndex: -1 });
let me;
let visit = new AbortController();

const brand = () => h(".brand", h("img", { src: "logo.svg", alt: "" }), "Perdure");

function switchTheme() {
  const root = document.documentElement.dataset;
  const dark = root.theme
    ? root.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem(THEME, (root.theme = dark ? "light" : "dark"));
}

function restart() {
  me = undefined;
  visit.abort();
  fill(document.body);
  location.reload();
}

function signOut() {
  credentials.forgetInEveryTab();
  restart();
}

/** Without a key of ours, a host's cookie says who calls, and it can change unannounced. */
async function requireSamePerson() {
  const shown = me;
  const now = shown && !credentials.key ? await get("me") : shown;
  if (!credentials.ended && now?.id === shown?.id && now?.tenant === shown?.tenant) return;
  restart();
  throw new Error("You have been signed out.");
}

function shell() {
  const links = [...PLACES].map(([name, { label, symbol, extra }]) =>
    h("a", { href: `#/${name}`, "data-place": name }, icon(symbol), h("span", label), extra),
  );
  const account = h(
    ".account",
    h("span.clip", { title: `Tenant: ${me.tenant}` }, me.id),
    iconButton("Switch theme", "theme", switchTheme),
    credentials.key && iconButton("Sign out", "leave", signOut),
  );
  const skip = h("button.skip", { onclick: () => main.focus() }, "Skip to content");
  return h(".shell", skip, brand(), h("nav.places", { ariaLabel: "Main" }, links), account, main);
}

function navigate() {
  if (!me) return;
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [address, search] = location.hash.slice(2).split("?");
  const [first, ...rest] = address.split("/");
  const name = first || "chat";
  const place = PLACES.get(name);
  for (const link of document.querySelectorAll("[data-place]")) {
    link.ariaCurrent = link.dataset.place === name ? "page" : null;
  }
  for (const open of document.querySelectorAll("dialog")) open.close();
  document.title = place ? `${place.label} · Perdure` : "Perdure";
  const show = rest[0] ? place?.one : place?.list;
  const content = region(async (reload) => {
    if (!show) return empty("alert", "Not found", "The console has no such page.");
    const [id, tab] = rest.map(decodeURIComponent);
    const query = Object.fromEntries(new URLSearchParams(search));
    return show({ id, tab, query, me, signal, reload });
  });
  if (main.contains(document.activeElement)) main.focus(); // What has the focus is about to go.
  fill(main, content).scrollTo(0, 0);
}

function signIn() {
  me = undefined;
  visit.abort();
  const fields = [
    field(
      "API key or token",
      input("key", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*" }),
    ),
    checkbox("lasting", "Stay signed in on this device"),
  ];
  const enter = async ({ key, lasting }) => {
    credentials.keep(key.trim(), lasting);
    await open().catch((error) => {
      credentials.forget();
      throw error;
    });
  };
  const help = h(
    "p.muted",
    "An administrator makes a key with ",
    h("code.clip", "perdure keys create"),
    ".",
  );
  fill(
    document.body,
    h("main.door", h(".card", brand(), h("h1", "Sign in"), help, form(fields, "Sign in", enter))),
  );
  document.querySelector("input").focus();
}

async function open() {
  if (credentials.ended) return restart();
  me = await get("me");
  fill(document.body, shell(), toasts);
  navigate();
  recount().catch(() => {});
}

function start() {
  return open().catch((error) => {
    if (error.status === 401) signIn();
    else fill(document.body, h("main.door", failure(error, start)));
  });
}

document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
credentials.onRefused = () => me && signIn();
credentials.beforeChange = requireSamePerson;
addEventListener("storage", () => credentials.ended && restart());
for (const comingBack of ["focus", "visibilitychange", "pageshow"])
  addEventListener(comingBack, () => document.hidden || requireSamePerson().catch(() => {}));
addEventListener("hashchange", navigate);
guardPointer();
poll(15_000, new AbortController().signal, async () => me && requireSamePerson().then(recount));
start();
