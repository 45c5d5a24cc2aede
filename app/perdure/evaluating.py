"""Running cases: each model or version gets a runtime of its own, which stores nothing."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa

from perdure import assembly
from perdure.assembly import Loaded
from perdure.core.agent import AgentDefinition
from perdure.core.errors import ConfigError
from perdure.core.host import Host
from perdure.core.values import Json
from perdure.features.evals.case import Case
from perdure.features.evals.plan import CURRENT, Plan, Variant
from perdure.features.evals.report import CaseResult, Report, VariantResult
from perdure.features.evals.stand_ins import STANDING_IN
from perdure.features.evals.trying import Trier
from perdure.features.stored_agents import file_versions
from perdure.project.agent_file import parse_agent
from perdure.project.files import read_text
from perdure.project.foreign_tools import understood
from perdure.project.problems import FileError
from perdure.store.by_agent import in_tenant
from perdure.store.database import DATA_FOLDER, DATABASE_FILE
from perdure.store.schema import open_database, scratch_database
from perdure.store.tables import metadata
from perdure.web.feature import Features

# What a stored agent works with, whoever runs it. Wholes come before their parts.
COPIED = (
    *("stored_agents", "agent_versions", "agent_grants"),
    *("context_files", "skill_versions", "preferences"),
)
Rows = dict[str, list[Json]]  # By table.


async def evaluate(
    loaded: Loaded,
    host: Host,
    cases: Sequence[Case],
    plan: Plan,
    on_tried: Callable[[], object] = lambda: None,
) -> Report:
    stored = await _read_stored(loaded, cases, plan)
    setups = [_in_version(loaded, stored, cases, each.version) for each in plan.variants]
    results = []
    # Each is checked before the first is run, and they take turns so that their times compare.
    async with _triers(setups, host) as triers:
        for trier, variant in zip(triers, plan.variants, strict=True):
            await trier.prepare(cases, variant, plan)
        for trier, variant in zip(triers, plan.variants, strict=True):
            results.append(await _try_all(trier, cases, variant, plan, on_tried))
    return Report(variants=results)


async def _try_all(
    trier: Trier,
    cases: Sequence[Case],
    variant: Variant,
    plan: Plan,
    on_tried: Callable[[], object],
) -> VariantResult:
    places, clock = asyncio.Semaphore(plan.concurrency), asyncio.get_running_loop().time
    results = [CaseResult(name=case.name, agent=case.agent, tries=[]) for case in cases]

    async def try_once(case: Case, result: CaseResult) -> None:
        async with places:
            result.tries.append(await trier.try_once(case, variant, plan))
        on_tried()

    began = clock()
    async with asyncio.TaskGroup() as tries:
        for _ in range(plan.repeat):
            for case, result in zip(cases, results, strict=True):
                tries.create_task(try_once(case, result))
    return VariantResult(name=variant.name, seconds=round(clock() - began, 3), cases=results)


@asynccontextmanager
async def _triers(setups: Sequence[tuple[Loaded, Rows]], host: Host) -> AsyncIterator[list[Trier]]:
    async with AsyncExitStack() as stack:
        triers = []
        for loaded, rows in setups:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="perdure-eval-"))
            settings = loaded.settings.model_copy(update={"workspace_dir": Path(folder)})
            features = Features([*loaded.features.all, STANDING_IN], settings)
            database = scratch_database()
            stack.push_async_callback(database.aclose)
            await database.write(_insert, rows)
            loaded = replace(loaded, settings=settings, features=features)
            runtime = assembly.build(loaded, database, replace(host, budgets=None))
            await stack.enter_async_context(runtime.running(durable=False))
            triers.append(runtime.parts.get(Trier))
        yield triers


def _insert(db: sa.Connection, rows: Rows) -> None:
    for name in COPIED:
        if rows.get(name):
            db.execute(metadata.tables[name].insert(), rows[name])


async def _read_stored(loaded: Loaded, cases: Sequence[Case], plan: Plan) -> Rows:
    """The project's database is opened only for a stored agent, or for a stored version."""
    project, settings = loaded.project, loaded.settings
    tenants = {case.user.tenant for case in cases if case.agent not in project.agents}
    versions = [each for each in plan.versions if each != CURRENT and not _is_file(each)]
    exists = settings.database_url or (project.root / DATA_FOLDER / DATABASE_FILE).exists()
    if not (exists and (tenants or versions)):
        return {}

    def read(db: sa.Connection) -> Rows:
        known = file_versions.file_versions
        queries = {known.name: known.select().where(known.c.version.in_(versions))}
        for table in (metadata.tables[name] for name in COPIED if name in metadata.tables):
            theirs = [found for t in tenants if (found := in_tenant(table, t)) is not None]
            query = table.select().where(sa.or_(sa.false(), *theirs))
            if "agent" in table.c:
                query = query.where(table.c.agent.in_(["", *(case.agent for case in cases)]))
                query = query.where(table.c.owner == "") if "owner" in table.c else query
            queries[table.name] = query
        return {name: [r._asdict() for r in db.execute(query)] for name, query in queries.items()}

    async with open_database(project.root, settings) as database:
        return await database.read(read)


def _is_file(version: str) -> bool:
    return version.lower().endswith(".md")


def _in_version(
    loaded: Loaded, stored: Rows, cases: Sequence[Case], version: str | None
) -> tuple[Loaded, Rows]:
    if version is None or version == CURRENT:
        return loaded, stored
    agent_id, *others = sorted({case.agent for case in cases})
    if others:
        raise ConfigError(
            f"--version is of one agent, and these cases are for {agent_id}, {', '.join(others)}. "
            "Name the cases of one."
        )
    today = loaded.project.agents.get(agent_id)
    if _is_file(version):
        agent = _draft(loaded, agent_id, Path(version))
    elif today is None:
        return loaded, _with_latest(stored, agent_id, version)
    elif version == today.version:
        return loaded, stored
    else:
        served = (row for row in stored.get("file_versions", ()) if row["agent"] == agent_id)
        if (row := next((row for row in served if row["version"] == version), None)) is None:
            raise _no_version(agent_id, version)
        agent = file_versions.bound_by(today, row["definition"], version)
    agents = loaded.project.agents | {agent_id: understood(agent, loaded.project)}
    return replace(loaded, project=replace(loaded.project, agents=agents)), stored


def _draft(loaded: Loaded, agent_id: str, file: Path) -> AgentDefinition:
    try:
        text = read_text(file, loaded.settings.max_definition_bytes)
    except FileError as error:
        raise ConfigError(f"{file}: {error.message}") from None
    parsed = parse_agent(text, agent_id, loaded.settings, str(file))
    errors = [str(problem) for problem in parsed.problems if problem.level == "error"]
    if errors or parsed.definition is None:
        raise ConfigError("\n".join(errors))
    return parsed.definition.model_copy(update={"id": agent_id})


def _with_latest(stored: Rows, agent_id: str, version: str) -> Rows:
    agents = stored.get("stored_agents", [])
    keys = {row["key"] for row in agents if row["id"] == agent_id}
    has = {(row["agent_key"], str(row["number"])) for row in stored.get("agent_versions", ())}
    if not keys or any((key, version) not in has for key in keys):
        raise _no_version(agent_id, version)
    pinned = [row | {"latest": int(version)} if row["key"] in keys else row for row in agents]
    return stored | {"stored_agents": pinned}


def _no_version(agent_id: str, version: str) -> ConfigError:
    return ConfigError(
        f"--version: {agent_id!r} has no version {version!r}. Give one that a server has had, "
        f"the path of a Markdown file, or `{CURRENT}`."
    )
