"""The one place that builds a runtime from a project, and that lists the capabilities."""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from perdure.cluster.loop_watch import LoopWatch
from perdure.cluster.runtime import Host, Runtime
from perdure.core.settings import Settings
from perdure.features.automations.capability import automations
from perdure.features.automations.scheduler import Scheduler
from perdure.features.builtins.capability import builtins
from perdure.features.context_files.capability import context_files
from perdure.features.delegates.capability import delegated, delegates
from perdure.features.history import history
from perdure.features.limits.capability import limits
from perdure.features.mcp.capability import connections, mcp_servers
from perdure.features.memories.capability import memories
from perdure.features.memories.masking import keep_masking
from perdure.features.permissions.capability import authorization, permissions
from perdure.features.preferences.capability import preferences
from perdure.features.provider_tools.capability import provider_tools
from perdure.features.retention.pruning import keep_pruning
from perdure.features.scion.capability import scion
from perdure.features.search.capability import tool_search
from perdure.features.shaping import context_providers, middleware, runtime_state
from perdure.features.skills.capability import skills
from perdure.features.stored_agents.capability import stored_agent
from perdure.features.structured import structured_output
from perdure.features.suspensions.capability import suspension
from perdure.features.tasks.capability import tasks
from perdure.features.tasks.waker import Waker
from perdure.features.telemetry.capability import metrics, start_tracing, traces
from perdure.features.vault.secrets import keep_rotating, vault
from perdure.project.catalog import Project
from perdure.project.discovery import discover
from perdure.project.settings import load_environ, load_settings
from perdure.run.capability import CapabilityFactory
from perdure.store.database import Database
from perdure.store.schema import open_database, sole_server

logger = logging.getLogger("perdure")

# These need nothing of a run but its row, so they also see one that ends before it is equipped.
OBSERVERS: list[CapabilityFactory] = [metrics]

# Earlier ones wrap later ones, and their prompt sections come first.
CAPABILITIES: list[CapabilityFactory] = [
    suspension,
    stored_agent,
    delegated,  # First, since it may narrow the definition that the others read.
    traces,  # Early, so that they see only what the others let out.
    scion,
    vault,  # Before the MCP servers, whose headers read it.
    middleware,
    structured_output,
    limits,
    context_providers,
    runtime_state,
    tool_search,  # Before whatever measures a request, since it takes tools out.
    preferences,
    skills,
    context_files,
    tasks,
    automations,
    memories,
    builtins,
    delegates,
    mcp_servers,
    connections,
    authorization,
    permissions,
    provider_tools,
    history,  # Last, since it fits the request as it will be sent.
]

# Called once as a server starts, to begin work with `runtime.every`.
STARTUP: list[Callable[[Runtime], object]] = [
    lambda runtime: runtime.service(LoopWatch),
    start_tracing,
    keep_rotating,
    keep_masking,
    keep_pruning,
    Waker.start,
    Scheduler.start,
]


@dataclass(frozen=True, slots=True, eq=False)
class Loaded:
    project: Project
    settings: Settings
    environ: dict[str, str]


def load(root: Path) -> Loaded:
    settings = load_settings(root)
    return Loaded(discover(root, settings), settings, load_environ(root))


def build(loaded: Loaded, database: Database, host: Host) -> Runtime:
    settings = loaded.settings
    if host.authenticate:  # Then there are many users, and what holds with `auth` on must hold.
        settings = settings.model_copy(update={"auth": "host"})
    return Runtime(
        loaded.project, settings, loaded.environ, database, CAPABILITIES, OBSERVERS, host
    )


@asynccontextmanager
async def durable_runtime(loaded: Loaded, host: Host) -> AsyncIterator[Runtime]:
    project, settings = loaded.project, loaded.settings
    for problem in project.problems:
        logger.log(logging.ERROR if problem.level == "error" else logging.WARNING, "%s", problem)
    async with open_database(project.root, settings) as database:
        with sole_server(database):
            runtime = build(loaded, database, host)
            async with runtime.running(durable=True):
                for start in STARTUP:
                    start(runtime)
                names = {agent.model or settings.model for agent in project.agents.values()}
                for line in await runtime.models.prepare(sorted(names)):
                    logger.info("%s", line)
                yield runtime
