// The shell: navigation, the theme, signing in, and which page an address shows.

import { credentials, get, poll } from "./api.js";
import { guardPointer } from "./click-guard.js";
import { fill, h, icon } from "./dom.js";
import { pages } from "./extensions.js";
import { checkbox, field, form, input } from "./forms.js";
import { recount } from "./needs-you.js";
import { empty, failure, iconButton, region, toasts } from "./widgets.js";

const LOGO = new URL("logo.svg", import.meta.url).href;
const THEME = "perdure.theme";

const main = h("main", { tabIndex: -1 });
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
  const listed = pages.all.filter((page) => !page.unlisted);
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
  return h(".shell", skip, brand(), h("nav.places", { ariaLabel: "Main" }, links), account, main);
}

function navigate() {
  if (!me) return;
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [address, search] = location.hash.slice(2).split("?");
  const [first, ...rest] = address.split("/");
  const name = first || "chat";
  const place = pages.get(name);
  for (const link of document.querySelectorAll("[data-place]")) {
    link.ariaCurrent = link.dataset.place === name ? "page" : null;
  }
  for (const open of document.querySelectorAll("dialog")) open.close();
  document.title = place ? `${place.label} · Perdure` : "Perdure";
  const show = rest[0] ? place?.showOne : place?.show;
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
    h("main.centred", h(".card", brand(), h("h1", "Sign in"), help, form(fields, "Sign in", enter))),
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
    else fill(document.body, h("main.centred", failure(error, start)));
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
addEventListener("DOMContentLoaded", start); // By then every module has added its extensions.
