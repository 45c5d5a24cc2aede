"""The one place that builds a runtime from a project, and that lists the capabilities."""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from perdure.capabilities.automations import automations
from perdure.capabilities.automations.scheduler import Scheduler
from perdure.capabilities.builtins import builtins
from perdure.capabilities.context_files import context_files
from perdure.capabilities.delegates import delegated, delegates
from perdure.capabilities.history import history
from perdure.capabilities.limits import limits
from perdure.capabilities.mcp import connections, mcp_servers
from perdure.capabilities.memories import memories
from perdure.capabilities.memories.masking import keep_masking
from perdure.capabilities.permissions import authorization, permissions
from perdure.capabilities.preferences import preferences
from perdure.capabilities.provider_tools import provider_tools
from perdure.capabilities.scion import scion
from perdure.capabilities.search import tool_search
from perdure.capabilities.shaping import context_providers, middleware, runtime_state
from perdure.capabilities.skills import skills
from perdure.capabilities.stored_agents import stored_agent
from perdure.capabilities.structured import structured_output
from perdure.capabilities.suspension import suspension
from perdure.capabilities.tasks import tasks
from perdure.capabilities.tasks.waker import Waker
from perdure.capabilities.telemetry import metrics, start_tracing, traces
from perdure.capabilities.vault import keep_rotating, vault
from perdure.core.settings import Settings
from perdure.project.catalog import Project
from perdure.project.discovery import discover
from perdure.project.settings import load_environ, load_settings
from perdure.runs.capability import CapabilityFactory
from perdure.runs.loop_watch import LoopWatch
from perdure.runs.retention import keep_pruning
from perdure.runs.runtime import Host, Runtime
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
