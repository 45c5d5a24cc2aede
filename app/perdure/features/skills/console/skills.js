// An agent's skills: those that it was given, and those that it has learned.

import { missingNotice } from "../../../console/static/agent-tabs.js";
import { all, post, remove } from "../../../console/static/api.js";
import { diff } from "../../../console/static/diff.js";
import { h, path, withQuery } from "../../../console/static/dom.js";
import { agentTabs } from "../../../console/static/extensions.js";
import { when } from "../../../console/static/format.js";
import { deleteButton, dialog } from "../../../console/static/forms.js";
import {
  badge,
  button,
  dotted,
  item,
  list,
  nothing,
  paged,
  section,
} from "../../../console/static/widgets.js";

/** @param {AgentContext} context */
async function skillsTab({ agent, route, edits, reload }) {
  /** @param {Api["SkillVersion"]} skill */
  const row = (skill) => {
    const address = (rest = "") =>
      withQuery(route + path`/skills/${skill.id}` + rest, { shared: skill.shared });
    const mayChange = edits || !skill.shared;
    const review = async () => {
      const versions = await all(route + path`/skills/${skill.id}/versions`, {
        shared: skill.shared,
      });
      const shown = dialog(
        skill.id,
        versions.map((version, index) => {
          const restore = () =>
            post(address(`/versions/${version.version}/restore`))
              .then(() => shown.close())
              .then(reload);
          return section(
            `Version ${version.version}`,
            dotted(version.author, when(version.createdAt), version.deleted && "Deleted"),
            index > 0 && mayChange && !version.deleted && button("Restore", restore),
            diff(versions[index + 1]?.instructions, version.instructions),
          );
        }),
      );
    };
    const share = () => post(address("/share"), { version: skill.version }).then(reload);
    return item(
      [h("code", skill.id), skill.shared && badge("shared")],
      h("p.muted", skill.description),
      edits && !skill.shared && button("Share", share, { kind: "quiet" }),
      button("Review", review),
      mayChange &&
        deleteButton(skill.id, "The agent will no longer have this skill.", () =>
          remove(address()).then(reload),
        ),
    );
  };
  const none = nothing(
    "With ",
    h("code", "self-improvement"),
    " on, the skills that it writes for itself are listed here.",
  );
  return [
    section(
      "Skills",
      null,
      null,
      list(
        agent.skills.map((id) => item(h("code", id))),
        "It has none. A skill is a folder in ",
        h("code", "skills/"),
        ".",
      ),
      missingNotice(agent.missingSkills, "skill"),
    ),
    section("Learned skills", null, null, await paged(`${route}/skills`, {}, { row, none })),
  ];
}

agentTabs.add({ name: "skills", order: 50, label: "Skills", show: skillsTab });
