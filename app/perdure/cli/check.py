"""`perdure check`: load a project as the server would, and say what is there and what is wrong."""

import contextlib
import json
import sys
from dataclasses import asdict
from pathlib import Path

import typer

from perdure.app import FEATURES
from perdure.cli.project import choose
from perdure.core.agent import AgentDefinition
from perdure.core.errors import ConfigError
from perdure.core.settings import Settings
from perdure.core.values import Json, well_formed
from perdure.project.discovery import Project, discover
from perdure.project.problems import Problem
from perdure.project.settings import (
    SettingsError,
    about_setting,
    export_dotenv,
    load_settings,
    model_warnings,
)
from perdure.web.feature import Features


def check_project(directory: Path | None, as_json: bool) -> int:
    """Returns the exit status."""
    project = _load(choose(directory))
    if as_json:
        report = {
            "agents": [_describe(project.agents[key], project) for key in sorted(project.agents)],
            "tools": sorted(project.tools),
            "skills": sorted(project.skills),
            "problems": [asdict(problem) for problem in project.problems],
        }
        typer.echo(json.dumps(report, indent=2))
    else:
        _print(project)
    return int(any(problem.level == "error" for problem in project.problems))


def _load(root: Path) -> Project:
    try:
        export_dotenv(root)
        settings = load_settings(root)
        problems = model_warnings(root, settings)
        features = _features(root, settings)
    except SettingsError as error:
        settings, problems = Settings(), list(error.problems)
        features = Features(FEATURES, settings)
    with contextlib.redirect_stdout(sys.stderr):  # A project's files may print as they load.
        project = discover(root, settings, features.provided)
    project.problems[:0] = problems
    if not project.agents and not project.problems:
        message = f"There are no agents in {root}. `perdure init` starts a project."
        project.problems.append(Problem("agents", 1, "warning", message))
    return project


def _features(root: Path, settings: Settings) -> Features:
    try:
        return Features(FEATURES, settings)
    except ConfigError as error:
        raise SettingsError(about_setting(root, "disabled_features", error.message)) from None


def _describe(agent: AgentDefinition, project: Project) -> Json:
    return {
        "id": agent.id,
        "name": agent.name or agent.id,
        "description": agent.description,
        "model": agent.model,
        "tools": project.tool_names(agent),
        "skills": project.skill_names(agent),
    }


def _print(project: Project) -> None:
    width = max(map(len, project.agents), default=0)
    for agent_id, agent in sorted(project.agents.items()):
        summary = " ".join(agent.description.split())
        summary = summary if len(summary) <= 70 else f"{summary[:69]}…"
        typer.echo(f"{agent_id:{width}}  {summary}".rstrip())
    for problem in project.problems:
        typer.secho(well_formed(str(problem)), fg="red" if problem.level == "error" else "yellow")
    levels = [problem.level for problem in project.problems]
    counts = {
        "agent": len(project.agents),
        "tool": len(project.tools),
        "skill": len(project.skills),
        "error": levels.count("error"),
        "warning": levels.count("warning"),
    }
    typer.echo(", ".join(f"{n} {noun}{'' if n == 1 else 's'}" for noun, n in counts.items()))
