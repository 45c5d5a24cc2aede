// An answer's run as a case for `perdure eval`.

import { all, request } from "../../../console/static/api.js";
import { h, path } from "../../../console/static/dom.js";
import { save } from "../../../console/static/download.js";
import { answerActions } from "../../../console/static/extensions.js";
import { ask, editor, field } from "../../../console/static/forms.js";
import { button, iconButton } from "../../../console/static/widgets.js";

const ICON = "M9 3h6M10 3v6l-5 10v2h14v-2L14 9V3M7.5 15h9";

async function runOf(threadId, messageId) {
  const messages = await all(path`threads/${threadId}/messages`);
  const runId = messages.find(({ id }) => id === messageId)?.runId;
  if (!runId) throw new Error("This answer is not on the thread's current branch. Make the case from its run.");
  return runId;
}

async function makeCase(runId) {
  const text = await (await request("GET", path`runs/${runId}/case`)).text();
  const help = ["Put the file in your project's ", h("code", "evals"), " folder, and run ", h("code", "perdure eval"), "."];
  const name = `run-${runId.replace(/[^\w-]/g, "").slice(0, 8)}.yaml`;
  ask("Make a case", field("Case", editor("case", text, 18), help), "Download", (values) =>
    save(new Blob([values.case], { type: "application/yaml" }), name),
  );
}

/** In a list of ratings the run is known. In a chat it is for those who work on the agents. */
const caseButton = ({ threadId, messageId, me, runId }) =>
  runId
    ? button("Make a case", () => makeCase(runId))
    : me.admin && iconButton("Make a case", ICON, async () => makeCase(await runOf(threadId, messageId)));

answerActions.add({ name: "case", order: 10, show: caseButton });
