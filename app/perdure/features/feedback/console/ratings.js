// People's ratings, and how each version of an agent has fared.

import { all } from "../../../console/static/api.js";
import { h, path, withQuery } from "../../../console/static/dom.js";
import { answerActions, pages } from "../../../console/static/extensions.js";
import { count, when } from "../../../console/static/format.js";
import { badge, button, dotted, empty, item, liveList, page, region, section, select, threadLink } from "../../../console/static/widgets.js";

const ICON = "M4 11h3v9H4zM7 11l4-7c2 0 2.5 1.5 2 3l-.7 3H19l1 2-2.5 8H7";
const SCORES = new Map([["", "Good and bad"], ["-1", "Bad answers"], ["1", "Good answers"]]);

async function byVersion(query) {
  const counts = await all("feedback/counts", { agent: query.agent });
  /** @param {Api["RatingCount"]} each */
  const row = ({ agent, version, up, down }) =>
    h(
      "tr",
      h(
        "td.subject.clip",
        h("a.cover", { href: withQuery("#/feedback", { ...query, agent, version }) }, agent),
        dotted(version ? `Version ${version}` : "Unknown version"),
      ),
      h("td.number", count(up)),
      h("td.number", count(down)),
      h("td.number", `${Math.round((100 * up) / (up + down))}%`),
    );
  const head = h("tr", h("th", "Agent"), ["Good", "Bad", "Liked"].map((title) => h("th.number", title)));
  const table = h(".card.table", h("table", h("thead", head), h("tbody", counts.map(row))));
  return counts.length > 0 && section("By version", null, null, table);
}

/** @param {PageContext} context */
function ratingsPage({ query, me, signal }) {
  /** @param {Api["Rating"]} rating */
  const row = ({ threadId, threadTitle, messageId, runId, agent, version, user, score, comment, updatedAt }) =>
    item(
      [threadLink(threadId, threadTitle || "Untitled"), score > 0 ? badge("good", "good") : badge("bad", "bad")],
      [comment && h("p", comment), dotted(user, agent, version && `Version ${version}`, when(updatedAt))],
      runId && [
        h("a.button.quiet", { href: path`#/runs/${runId}` }, "Run"),
        answerActions.get("case")?.show({ threadId, messageId, me, runId }),
      ],
    );
  const counts = region(() => byVersion(query));
  const filters = () => ({ agent: query.agent, version: query.version, score: query.score });
  const none = () =>
    query.agent || query.score
      ? empty(ICON, "No ratings match", "Try other filters.")
      : empty(ICON, "No ratings yet", "Rate an answer with the thumbs under it.");
  const ratings = liveList("feedback", filters, { row, none, signal, onLoad: counts.reload });
  const score = select(SCORES, {
    ariaLabel: "Score",
    value: query.score || undefined,
    onchange: ({ target }) => {
      query.score = target.value;
      history.replaceState(null, "", withQuery("#/feedback", query));
      ratings.reload();
    },
  });
  const widen = () => (location.hash = withQuery("#/feedback", { score: query.score }));
  const narrowed = query.agent && button([query.agent, query.version].filter(Boolean).join(", "), widen, { symbol: "close" });
  return page("Feedback", `${me.admin ? "Everyone's" : "Your"} ratings of answers.`, [narrowed, score], counts, ratings);
}

pages.add({ name: "feedback", order: 75, label: "Feedback", symbol: ICON, show: ratingsPage });
