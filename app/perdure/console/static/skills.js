// What an agent can use: tools, delegates, connections and skills.

import { all, get, post, put, remove, requireUnchanged } from "./api.js";
import { diff } from "./diff.js";
import { h, path, withQuery } from "./dom.js";
import { when } from "./format.js";
import { checkbox, deleteButton, dialog } from "./forms.js";
import {
  agentLink,
  badge,
  button,
  dotted,
  item,
  nothing,
  paged,
  section,
  toast,
} from "./widgets.js";

const list = (rows, ...help) => (rows.length ? h(".list.card", rows) : nothing(help));

export async function toolsTab({ agent, route, reload }) {
  const [off, adopted] = await Promise.all([get("me/disabled-tools"), all(`${route}/connections`)]);
  const connection = ({ name, url }) =>
    item(
      h("code", name),
      dotted(url),
      deleteButton(name, "Your runs will no longer have its tools.", () =>
        remove(route + path`/connections/${name}`).then(reload),
      ),
    );
  const row = (name) => {
    let saved = Promise.resolve(); // In turn, so that the last click is the one that lasts.
    const onchange = ({ target: { checked } }) => {
      saved = saved
        .then(() => (checked ? remove : put)(path`me/disabled-tools/${name}`))
        .catch((error) => {
          toast(error.message, "bad");
          reload();
        });
    };
    return item(checkbox(name, h("code", name), { checked: !off.tools.includes(name), onchange }));
  };
  const help =
    agent.tools.length > 0 && "Clear one to switch it off for your own runs, of every agent.";
  return [
    section(
      "Tools",
      help,
      null,
      list(
        agent.tools.map(row),
        "It has no tools. Name some under ",
        h("code", "tools"),
        " in its definition.",
      ),
    ),
    agent.delegates.length > 0 &&
      section("Delegates", null, null, list(agent.delegates.map((id) => item(agentLink(id))))),
    adopted.length > 0 &&
      section(
        "Your connections",
        "MCP servers that the agent has added for you.",
        null,
        list(adopted.map(connection)),
      ),
  ];
}

export async function skillsTab({ agent, route, edits, reload }) {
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
    const share = async () => {
      await requireUnchanged(address(), { version: skill.version });
      await post(address("/share")).then(reload);
    };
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
    ),
    section("Learned skills", null, null, await paged(`${route}/skills`, {}, { row, none })),
  ];
}
