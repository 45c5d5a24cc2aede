"""Which skills one run may load: the project's, the tenant's and those its agent has learned."""

import re
from dataclasses import replace

from perdure.core.errors import ToolError
from perdure.core.server_words import escaped
from perdure.core.skills import STORED, Skill
from perdure.features.skills import store
from perdure.features.skills.masking import SkillMasks
from perdure.features.skills.store import Shelf, SkillSummary
from perdure.project.problems import did_you_mean
from perdure.run.run import Run
from perdure.toolkit.privacy import in_private

SUGGESTED = 5


class Library:
    def __init__(self, run: Run, masks: SkillMasks) -> None:
        self.run, self._masks = run, masks
        self.skills: dict[str, Skill] = {}
        self._shelves: dict[str, Shelf] = {}  # Of those whose instructions are in the database.

    async def refresh(self) -> None:
        run, agent, project = self.run, self.run.agent, self.run.project
        names = agent.skills if isinstance(agent.skills, list) else ["*"]
        skills = project.selected_skills(agent)
        shelves = [Shelf(run.user.tenant)] if any(n.startswith(STORED) for n in names) else []
        if agent.self_improvement:
            external = project.external_skills.get(agent.id, {})
            skills |= {name: skill for name, skill in external.items() if skill.for_models}
            owners = ("", run.user.id) if in_private(run) else ("",)
            shelves += [Shelf(run.user.tenant, agent.id, owner) for owner in owners]
        rows = await run.database.read(store.summaries, *shelves) if shelves else []
        rows = await self._masks.shown(run.user.tenant, rows)
        self.skills, self._shelves = skills, {}
        for row in rows:
            if row.agent and not self.in_project(row.name):
                self._add(row.name, row)
            elif not row.agent and (STORED + row.name in names or f"{STORED}*" in names):
                self._add(STORED + row.name, row)
        for name in names:
            if not name.endswith("*") and not self.lookup(name):
                run.warn(f"The skill {name!r} is not available.")

    def _add(self, skill_id: str, row: SkillSummary) -> None:
        version = f"{'shared-' if row.agent and not row.owner else ''}{row.version}"
        # A model may have written this, and it goes into the system prompt.
        description = row.description.replace("<", "&lt;")
        self.skills[skill_id] = Skill(skill_id, row.name, description, "", version=version)
        self._shelves[skill_id] = Shelf(self.run.user.tenant, row.agent, row.owner)

    def in_project(self, name: str) -> bool:
        """Whether the name is that of a skill in a folder, selected or not."""
        project, agent_id = self.run.project, self.run.agent.id
        external = project.external_skills.get(agent_id, ())
        return name in external or project.resolve_skill(agent_id, name) is not None

    def lookup(self, name: str) -> Skill | None:
        own = self.run.project.resolve_skill(self.run.agent.id, name)
        ids = (own.id if own else name, name, STORED + name)
        return next((self.skills[skill_id] for skill_id in ids if skill_id in self.skills), None)

    def find(self, name: str) -> Skill:
        """A miss doubles as a search, which is how skills left out of the prompt are found."""
        if skill := self.lookup(name):
            return skill
        words = set(re.findall(r"[^\W_]{3,}", name[:200].lower()))
        scores = {
            skill.id: sum(word in f"{skill.id} {skill.description}".lower() for word in words)
            for skill in self.skills.values()
        }
        best = sorted(filter(scores.get, scores), key=lambda key: (-scores[key], key))[:SUGGESTED]
        found = "".join(f"\n{summary(self.skills[skill_id])}" for skill_id in best)
        ending = f". These match:{found}" if found else did_you_mean(name, self.skills)
        raise ToolError(f"You have no skill {name[:200]!r}{ending}")

    async def with_instructions(self, skill: Skill) -> Skill:
        if skill.id not in self._shelves:
            return skill
        place = self._shelves[skill.id], skill.name, int(skill.version.removeprefix("shared-"))
        row = await self.run.database.read(store.get, *place)
        if row is None:
            raise ToolError(f"The skill {skill.id!r} has been deleted.")
        (row,) = await self._masks.shown(self.run.user.tenant, [row])
        return replace(skill, instructions=row.instructions)


def summary(skill: Skill) -> str:
    return f"- {skill.id}: {escaped(' '.join(skill.description.split()))}"
