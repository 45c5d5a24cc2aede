// The shell: navigation, the theme, signing in, and which page an address shows.

import { credentials, get, poll, server } from "./api.js";
import { guardPointer } from "./click-guard.js";
import { fill, h, icon } from "./dom.js";
import { drafts } from "./drafts.js";
import { pages } from "./extensions.js";
import { updateRelativeTimes } from "./format.js";
import { checkbox, field, form, input } from "./forms.js";
import { recount } from "./needs-you.js";
import { button, empty, failure, iconButton, notice, region, toasts } from "./widgets.js";

const LOGO = new URL("logo.svg", import.meta.url).href;
const THEME = "perdure.theme";

const main = h("main", { tabIndex: -1 });
const outage = h(".outage");
/** @type {Api["Me"] | undefined} */
let me;
let visit = new AbortController();

const brand = () => h(".brand", h("img", { src: LOGO, alt: "" }), "Perdure");

function switchTheme() {
  const root = document.documentElement.dataset;
  const dark = root.theme
    ? root.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem(THEME, (root.theme = dark ? "light" : "dark"));
}

function restart() {
  drafts.keepFor();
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

/** @param {Api["Me"]} me */
function shell(me) {
  const listed = pages.all.filter((page) => !page.unlisted && (page.shownTo?.(me) ?? true));
  const links = listed.map(({ name, label, symbol, counter }) =>
    h("a", { href: `#/${name}`, "data-place": name }, icon(symbol), h("span", label), counter),
  );
  const account = h(
    ".account",
    h("span.clip", { title: `Tenant: ${me.tenant}` }, me.id),
    iconButton("Switch theme", "theme", switchTheme),
    credentials.key && iconButton("Sign out", "leave", signOut),
  );
  const skip = h("button.skip", { onclick: () => main.focus() }, "Skip to content");
  // A phone's bar has room for five.
  const more = button("More", () => unfold(more.ariaExpanded !== "true"), { kind: "unfold", symbol: "list" });
  const unfold = (open) => (more.ariaExpanded = String(open));
  for (const link of links) link.onclick = () => unfold(false);
  unfold(false);
  const places = h("nav.places", { ariaLabel: "Main" }, links, links.length > 5 && more);
  return h(".shell", h("header", skip, brand(), places, account, outage), main);
}

function navigate() {
  if (!me) return;
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [address] = location.hash.slice(2).split("?");
  const [first, ...rest] = address.split("/");
  const name = first || "chat";
  const place = pages.get(name);
  for (const link of document.querySelectorAll("[data-place]")) {
    link.ariaCurrent = link.getAttribute("data-place") === name ? "page" : null;
  }
  for (const open of document.querySelectorAll("dialog")) open.close();
  document.title = place ? `${place.label} · Perdure` : "Perdure";
  const show = rest[0] ? place?.showOne : place?.show;
  let drawing = new AbortController();
  const content = region(async (reload) => {
    drawing.abort();
    drawing = new AbortController();
    if (!show) return empty("alert", "Not found", "The console has no such page.");
    const [id, tab] = rest.map(decodeURIComponent);
    const query = Object.fromEntries(new URLSearchParams(location.hash.split("?")[1]));
    return show({ id, tab, query, me, signal: AbortSignal.any([signal, drawing.signal]), reload });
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
    h("main.centred", h(".card", brand(), h("h1", "Sign in"), help, form(fields, "Sign in", enter))),
  );
  document.querySelector("input")?.focus();
}

async function open() {
  if (credentials.ended) return restart();
  me = await get("me");
  server.maxRequestBytes = me.maxRequestBytes;
  drafts.keepFor(me);
  fill(document.body, shell(me), toasts);
  navigate();
  recount().catch(() => {});
}

function start() {
  return open().catch((error) => {
    if (error.status === 401) signIn();
    else fill(document.body, h("main.centred", failure(error, start)));
  });
}

document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
credentials.onRefused = () => me && signIn();
server.addEventListener("change", () =>
  fill(outage, server.down && notice("warn", "The server cannot be reached, so this page may be behind. Reconnecting…")),
);
credentials.beforeChange = requireSamePerson;
addEventListener("storage", () => credentials.ended && restart());
for (const comingBack of ["focus", "visibilitychange", "pageshow"])
  addEventListener(comingBack, () => document.hidden || requireSamePerson().catch(() => {}));
addEventListener("hashchange", navigate);
guardPointer();
const forever = new AbortController().signal;
poll(10_000, forever, async () => me && requireSamePerson().then(recount).finally(updateRelativeTimes));
poll(1000, forever, async () => server.down && get("me"));
addEventListener("DOMContentLoaded", start); // By then every module has added its extensions.
