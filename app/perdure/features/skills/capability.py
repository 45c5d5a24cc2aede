"""Skills: the prompt lists them, and a model loads one when it needs it."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from perdure.core.errors import ToolError
from perdure.core.skills import Skill
from perdure.core.slots import Slot
from perdure.core.tool_budget import listed, tokens_of
from perdure.core.tools import Tool, ToolResult
from perdure.core.values import Json, estimate_tokens
from perdure.features.skills.folder import SkillFolder
from perdure.features.skills.learning import learning_tools
from perdure.features.skills.library import Library, summary
from perdure.features.skills.masking import SkillMasks
from perdure.features.skills.tools import LOAD, READ_REFERENCE, RUN_SCRIPT
from perdure.features.vault.masking import SecretMasks
from perdure.run.capability import Capability
from perdure.run.context import Call
from perdure.run.run import Run
from perdure.run.toolbox import DENIED_HERE
from perdure.toolkit.execution import Job, JobRunner, JobRunners, as_tool_result
from perdure.toolkit.execution.job import MAX_SECONDS

ACTIVE = Slot[str]("skill", lasts="thread")  # As the loaded instructions stay in the thread too.
SCRIPT_MS = 60_000
INTRODUCTION = "When a task fits one of these skills, call load_skill first and follow it."


async def skills(
    run: Run, jobs: JobRunners, masks: SkillMasks, secrets: SecretMasks
) -> Capability | None:
    agent = run.agent
    if agent.skills is False:
        return None
    unasked = agent.skills is None and not agent.self_improvement
    visible = run.project.visible_skills(agent.id).values()
    if unasked and not any(skill.for_models for skill in visible):
        return None
    library = Library(run, masks)
    await library.refresh()
    return Skills(run, library, jobs.of(run), secrets)


class Skills(Capability):
    def __init__(self, run: Run, library: Library, runner: JobRunner, secrets: SecretMasks) -> None:
        self.run, self.library, self._runner = run, library, runner
        self.load = replace(LOAD, run=self._load)
        self._followers = [
            replace(READ_REFERENCE, run=self._read),
            replace(RUN_SCRIPT, run=self._execute),
        ]
        learning = run.agent.self_improvement
        writable = learning and learning.writable
        self.writers = (
            learning_tools(library, secrets, learning.write_approval)
            if learning and writable
            else []
        )

    @property
    def followers(self) -> list[Tool]:
        """Of no use where no skill can be loaded."""
        return self._followers if self.run.toolbox.allows(self.load) else []

    def tools(self) -> Iterable[Tool]:
        waiting = self.run.agent.all_tools and ACTIVE.get(self.run) not in self.library.skills
        return [self.load, *(() if waiting else self.followers), *self.writers]

    def catalogue(self) -> Sequence[Mapping[str, Tool]]:
        return [{tool.name: tool for tool in self.followers}] if self.run.agent.all_tools else ()

    def resolve(self, name: str) -> Tool | None:
        return next(
            (t for t in (self.load, *self._followers, *self.writers) if t.name == name), None
        )

    def sections(self) -> Iterable[str]:
        if not self.library.skills or not self.run.toolbox.allows(self.load):
            return ()
        lines = [summary(skill) for skill in self.library.skills.values()]
        if budget := self.run.agent.tool_policy.budget:
            lines = self._within(budget, lines)
        return ["\n".join(["<skills>", INTRODUCTION, *lines, "</skills>"])]

    def _within(self, budget: int, lines: list[str]) -> list[str]:
        """Skills get what the tools leave."""
        budget -= tokens_of(self.run.toolbox.offered().values())
        kept, dropped = [], []
        for skill_id, line in zip(self.library.skills, lines, strict=True):
            if (cost := estimate_tokens(line)) <= budget:
                budget -= cost
                kept.append(line)
            else:
                dropped.append(skill_id)
        if dropped:
            names = listed(dropped)
            self.run.warn(f"tool-policy.budget leaves {len(dropped)} skills unlisted: {names}.")
            kept.append(f"{len(dropped)} more are not listed. Give load_skill keywords to search.")
        return kept

    async def _load(self, arguments: Json, call: Call) -> Json:
        skill = await self.library.with_instructions(self.library.find(arguments["skillId"]))
        folder = await asyncio.to_thread(SkillFolder, skill)
        if arguments.get("file"):
            result = await asyncio.to_thread(folder.read, arguments["file"])
        else:
            result = {"instructions": skill.instructions, **await asyncio.to_thread(folder.listing)}
        ACTIVE.set(self.run, skill.id)
        if skill.denied_tools:  # For good, as its instructions stay in the thread.
            denied = sorted({*(DENIED_HERE.get(self.run) or ()), *skill.denied_tools})
            DENIED_HERE.set(self.run, denied)
        self._record(skill)
        return {"skillId": skill.id, **result}

    async def _read(self, arguments: Json, call: Call) -> Json:
        folder = await self._active(arguments["skillId"])
        return await asyncio.to_thread(folder.read, arguments["reference"])

    async def _execute(self, arguments: Json, call: Call) -> ToolResult:
        self._runner.check_available()
        folder = await self._active(arguments["skillId"])
        command, files = await asyncio.to_thread(folder.package, arguments["script"])
        timeout = min(arguments.get("timeoutMs", SCRIPT_MS), MAX_SECONDS * 1000) / 1000
        job = Job([*command, *arguments.get("args", ())], files, arguments.get("env", {}), timeout)
        result = await self._runner.run(job)
        return as_tool_result(result)

    async def _active(self, name: str) -> SkillFolder:
        skill = self.library.find(name)
        if ACTIVE.get(self.run) != skill.id:
            raise ToolError(f"{skill.id!r} is not the loaded skill. Call load_skill for it first.")
        self._record(skill)
        return await asyncio.to_thread(SkillFolder, skill)

    def _record(self, skill: Skill) -> None:
        self.run.record.metadata.setdefault("skills", {})[skill.id] = skill.version
