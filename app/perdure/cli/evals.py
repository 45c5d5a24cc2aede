"""`perdure eval` and `perdure case`."""

import asyncio
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from perdure import process
from perdure.assembly import Loaded
from perdure.cli.project import choose, enter
from perdure.cli.storage import in_database
from perdure.core.errors import ConfigError
from perdure.core.host import Host
from perdure.core.identity import User
from perdure.evaluating import evaluate
from perdure.features.evals.from_run import as_yaml, case_of
from perdure.features.evals.junit import as_junit
from perdure.features.evals.loading import load_cases
from perdure.features.evals.plan import Plan, read_rate
from perdure.features.evals.printing import as_text
from perdure.features.evals.report import Report, read_baseline
from perdure.hosting import Server
from perdure.project.settings import load_environ, load_settings
from perdure.replay.recording import known_secrets


@dataclass(frozen=True, slots=True)
class Output:
    as_json: bool
    junit: Path | None
    baseline: Path | None
    min_pass: str


def run_cases(paths: list[Path], plan: Plan, module: str | None, output: Output) -> int:
    """Whatever can be refused is refused before a model is paid."""
    least = read_rate(output.min_pass)
    earlier = [read_baseline(output.baseline)] if output.baseline else []
    with redirect_stdout(sys.stderr):  # What the project's code prints is not the report.
        loaded, host = _project(module)
        for problem in loaded.project.problems:
            if problem.level == "error":
                typer.echo(str(problem), err=True)
        cases = load_cases(paths, loaded.project, loaded.settings)
        _write(output.junit, "")
        columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        with Progress(*columns, console=Console(stderr=True)) as bar:
            task = bar.add_task("", total=len(cases) * plan.repeat * len(plan.variants))
            report = asyncio.run(evaluate(loaded, host, cases, plan, lambda: bar.advance(task)))
    report = Report(variants=[*earlier, *report.variants])
    _write(output.junit, as_junit(report.variants[len(earlier) :]))
    text = report.model_dump_json(by_alias=True, indent=2) if output.as_json else as_text(report)
    typer.echo(text.encode(errors="replace"))  # As UTF-8 in any locale, since it is often saved.
    if not (passes := report.reaches(least)):
        typer.echo(f"That is below --min-pass {least * 100:g}%.", err=True)
    return 0 if passes else 1


def _project(module: str | None) -> tuple[Loaded, Host]:
    root = enter()
    if module is None:
        return process.load(root), Host()
    sys.path.insert(0, str(root))
    try:
        import_module(module.partition(":")[0].removesuffix(".py"))
    except ImportError as error:
        raise ConfigError(f"--app: {error}.") from None
    if Server.current is None:
        raise ConfigError(f"--app: {module} must call create_app as it is imported.")
    return Server.current.loaded, Server.current.host


def _write(file: Path | None, text: str) -> None:
    try:
        if file:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise ConfigError(f"Cannot write {file}: {error.strerror}.") from None


def print_case(run_id: str, tenant: str) -> None:
    root, operator = choose(), User("", tenant, admin=True)
    case = in_database(root, lambda db: case_of(db, operator, run_id))
    secrets = known_secrets(load_settings(root), load_environ(root))
    typer.echo(as_yaml(secrets.data(case)).encode(), nl=False)
