"""`self-improvement`: the tools with which an agent writes skills for the person it works for."""

from dataclasses import replace

from perdure.core.errors import ToolError
from perdure.core.tools import Tool
from perdure.core.values import Json
from perdure.features.skills import store
from perdure.features.skills.access import checked_text
from perdure.features.skills.library import Library
from perdure.features.skills.tools import DELETE, WRITE
from perdure.features.vault.masking import SecretMasks
from perdure.run.context import Call


def learning_tools(library: Library, secrets: SecretMasks, needs_approval: bool) -> list[Tool]:
    run = library.run
    database, shelf = run.database, store.Shelf(run.user.tenant, run.agent.id, run.user.id)

    async def save(name: str, text: store.Text) -> int:
        row = await database.write(store.save, shelf, name, text, run.user.id, run.id)
        await library.refresh()
        return row.version

    async def write_skill(arguments: Json, call: Call) -> Json:
        name = arguments["name"]
        if library.in_project(name):
            raise ToolError(
                f"{name!r} is a skill of the project, and is read-only. Choose another name."
            )
        masked = await secrets.of_run(run)
        if masked(name) != name:
            raise ToolError("That name holds a secret. Choose another.")
        text = checked_text(
            name, masked(arguments["description"]), masked(arguments["instructions"])
        )
        return {"skillId": name, "version": await save(name, text)}

    async def delete_skill(arguments: Json, call: Call) -> Json:
        name = arguments["name"]
        row = await database.read(store.get, shelf, name)
        if row is None:
            raise ToolError(
                f"You wrote no skill {name[:200]!r} for this person. Others are read-only."
            )
        await save(name, store.Text(row.description, row.instructions, deleted=True))
        return {"skillId": name, "deleted": True}

    return [
        replace(WRITE, run=write_skill, approval=needs_approval),
        replace(DELETE, run=delete_skill, approval=needs_approval),
    ]
