// The page that a source leads to. A plain link to the API could not carry the reader's key.

import { get, request } from "../../../console/static/api.js";
import { h, path, withQuery } from "../../../console/static/dom.js";
import { save } from "../../../console/static/download.js";
import { pages, sourceLinks } from "../../../console/static/extensions.js";
import { agentLink, button, notice, page } from "../../../console/static/widgets.js";

const SOURCE = /^\/api\/agents\/([^/]+)\/documents\/([^?#]+)(?:\?passage=(\w+))?(?:#(.*))?$/;

export function documentAddress(url) {
  try {
    const parts = url.match(SOURCE).slice(1);
    const [agent, file, passage, at] = parts.map((part = "") => decodeURIComponent(part));
    return withQuery("#/document", { agent, file, passage, at });
  } catch {
    return undefined; // Some other tool's.
  }
}

async function documentPage({ query: { agent, file, passage, at } }) {
  const route = withQuery(path`agents/${agent}/documents/${file}`, { passage });
  const { sections, whole } = await get(route);
  const part = ({ anchor, heading, text }) =>
    h(
      "section.card",
      { ariaCurrent: anchor === at ? "location" : null },
      (heading || anchor) && h("h2", heading || anchor.replace(/^page=/, "Page ")),
      h("p", { dir: "auto" }, text),
    );
  const keep = async () => {
    const original = await request("GET", route, { headers: { Accept: "application/pdf" } });
    const bytes = new Blob([await original.arrayBuffer()], { type: "application/octet-stream" });
    save(bytes, file.split("/").at(-1));
  };
  const text = h(".document", sections.map(part));
  requestAnimationFrame(() => text.querySelector("[aria-current]")?.scrollIntoView());
  return page(
    file,
    ["A document of ", agentLink(agent)],
    whole && /\.pdf$/i.test(file) && button("Download", keep, { symbol: "file" }),
    !whole && notice("plain", "This is the cited passage. The agent's editors see the whole file."),
    text,
  );
}

pages.add({ name: "document", label: "Document", unlisted: true, show: documentPage });
sourceLinks.add({ name: "document", addressOf: documentAddress });
