// An agent's documents: how far they are indexed, and what a search finds in them.

import { get, poll } from "../../../console/static/api.js";
import { fill, h, keepFocus } from "../../../console/static/dom.js";
import { agentTabs } from "../../../console/static/extensions.js";
import { count, plural } from "../../../console/static/format.js";
import { form, input } from "../../../console/static/forms.js";
import { badge, button, item, list, notice, section } from "../../../console/static/widgets.js";
import { documentAddress } from "./document.js";

const AT_ONCE = 50;
const TONES = { ready: "good", pending: "busy", failed: "bad" };

const passageRow = ({ title, url, source, text }) =>
  item(h("a", { href: documentAddress(url) }, title), [
    h("code", source),
    h("p", { dir: "auto" }, text),
  ]);

function trying(route) {
  const results = h("div");
  const search = async ({ query }) => {
    const { items, warning } = await get(`${route}/knowledge`, { query, limit: 6 });
    const rows = list(items.map(passageRow), "No passage matches.");
    fill(results, warning && notice("warn", warning), rows);
  };
  const question = input("query", {
    type: "search",
    ariaLabel: "Search the documents",
    placeholder: "Ask as a person would",
    required: true,
  });
  const help = "These are the passages that the agent would choose from.";
  return section("Try a search", help, null, form(question, "Search", search), results);
}

function progress({ files, pending, failed, problem }) {
  const indexed = `${count(files - pending - failed)} of ${plural(files, "file")} indexed.`;
  return [
    h("p", { role: "status" }, indexed, failed > 0 && ` ${count(failed)} could not be read.`),
    pending > 0 && h("progress", { ariaLabel: "Indexing", max: files, value: files - pending }),
    problem && notice("warn", `Indexing has stalled, and will be tried again. ${problem}`),
  ];
}

/** @param {AgentContext} context */
async function knowledgeTab({ route, edits, signal }) {
  const documents = h(".documents");
  let [offset, shown] = [0, ""];
  const row = ({ path, status, passages, problem }) => {
    const href = documentAddress(`/api/${route}/documents/${encodeURIComponent(path)}`);
    return item(
      passages ? h("a", { href }, path) : path,
      h(".row", badge(status, TONES[status]), problem ?? (passages > 0 && plural(passages, "passage"))),
    );
  };
  const turn = (label, by) =>
    button(label, () => {
      offset += by;
      return look();
    });
  async function look() {
    const now = await get(`${route}/documents`, { offset, limit: AT_ONCE });
    if (shown === (shown = JSON.stringify(now))) return;
    const refocus = keepFocus();
    const none = edits
      ? "It has no documents. Upload some under Files, or name a folder in its knowledge key."
      : "It has no documents of the project's. Only its editors see its context files.";
    fill(
      documents,
      now.files > 0 && progress(now),
      list(now.items.map(row), none),
      h(
        ".row",
        offset > 0 && turn("Previous", -AT_ONCE),
        offset + AT_ONCE < now.files && turn("Next", AT_ONCE),
      ),
    );
    refocus();
  }
  await look();
  poll(2000, signal, look);
  return [trying(route), section("Documents", null, null, documents)];
}

agentTabs.add({ name: "knowledge", order: 59, label: "Knowledge", show: knowledgeTab });
