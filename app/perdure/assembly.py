"""Building a runtime from a project and the features."""

import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from perdure.cluster.runtime import Runtime
from perdure.core.errors import ConfigError
from perdure.core.host import Environ, Host
from perdure.core.parts import Parts
from perdure.core.settings import Settings
from perdure.models.registry import Models
from perdure.project.catalog import Project
from perdure.project.discovery import discover
from perdure.project.references import unmet_needs
from perdure.project.settings import load_environ, load_settings
from perdure.run.equipping import Hooks
from perdure.run.facts import Facts
from perdure.store.database import Database
from perdure.store.personal import Forgetters
from perdure.store.schema import open_database
from perdure.web.feature import Feature, Features

logger = logging.getLogger("perdure")


@dataclass(frozen=True, slots=True, eq=False)
class Loaded:
    project: Project
    settings: Settings
    environ: Environ
    features: Features


def load(root: Path, features: Iterable[Feature]) -> Loaded:
    settings = load_settings(root)
    chosen = Features(features, settings)
    project = discover(root, settings, chosen.provided)
    return Loaded(project, settings, Environ(load_environ(root)), chosen)


def build(loaded: Loaded, database: Database, host: Host) -> Runtime:
    settings, features = loaded.settings, loaded.features
    if host.authenticate:  # Then there are many users, and what holds with `auth` on must hold.
        settings = settings.model_copy(update={"auth": "host"})
    parts = Parts({old: new for each in features.enabled for old, new in each.replaces.items()})
    agents_models = [agent.model for agent in loaded.project.agents.values()]
    for kind, part in (
        (Project, loaded.project),
        (Settings, settings),
        (Environ, loaded.environ),
        (Features, features),
        (Database, database),
        (Host, host),
        (Models, Models(settings, loaded.environ, loaded.project.root, agents_models)),
    ):
        parts.add(kind, part)
    forgetting = (each.personal.forget for each in features.all)
    parts.add(Forgetters, [parts.bind(forget) for forget in forgetting if forget])
    checks = [_refuse_unmet_needs] if features.disabled else []
    hooks = Hooks(
        [parts.bind(each.observer) for each in features.enabled if each.observer],
        [*checks, *map(parts.bind, features.by_stage(lambda each: each.prepares))],
        [*map(parts.bind, features.by_stage(lambda each: each.capabilities))],
    )
    columns = {name: sql for each in features.enabled for name, sql in each.run_columns.items()}
    return Runtime(parts, hooks, columns)


async def _refuse_unmet_needs(facts: Facts) -> Facts:
    """For an agent that was stored or built in Python, which no discovery has seen."""
    for message, _ in unmet_needs(facts.definition, facts.project):
        raise ConfigError(message, code="feature_disabled")
    return facts


@asynccontextmanager
async def durable_runtime(loaded: Loaded, host: Host) -> AsyncIterator[Runtime]:
    project, settings = loaded.project, loaded.settings
    for problem in project.problems:
        logger.log(logging.ERROR if problem.level == "error" else logging.WARNING, "%s", problem)
    async with open_database(project.root, settings, serving=True) as database:
        runtime = build(loaded, database, host)
        for feature in loaded.features.all:
            if feature.before_serving:
                await runtime.parts.call(feature.before_serving)
        async with runtime.running(durable=True):
            for feature in loaded.features.enabled:
                if feature.start:
                    runtime.parts.call(feature.start)
            names = {agent.model or settings.model for agent in project.agents.values()}
            for line in await runtime.models.prepare(sorted(names)):
                logger.info("%s", line)
            yield runtime
