"""The `perdure` command. Each command imports what it needs, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from perdure.cli import keys, users

Directory = Annotated[
    Path | None,
    typer.Argument(metavar="[DIR]", help="The project; by default the nearest one from here up."),
]
Port = Annotated[int, typer.Option(min=0, max=65535, metavar="PORT")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


class Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """An error that was written for people is shown without a traceback."""
        from perdure.core.errors import PerdureError

        try:
            return super().invoke(ctx)
        except PerdureError as error:
            typer.echo(f"Error: {error.message}", err=True)
            raise typer.Exit(1) from None


app = typer.Typer(
    cls=Commands,
    help="Serve AI agents whose runs outlive their connection and their server.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(keys.app, name="keys")
app.add_typer(users.app, name="users")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"perdure {version('perdure')}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def init(
    directory: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="Where to put it; by default here.")
    ] = Path(),
) -> None:
    """Start a new project that runs as it is."""
    from perdure.cli.init import init_project

    init_project(directory)


@app.command()
def dev(directory: Directory = None, host: str = "127.0.0.1", port: Port = 8000) -> None:
    """Serve a project, reloading when its files change, with the debug route."""
    from perdure.cli.project import choose
    from perdure.cli.serve import serve

    serve(choose(directory), host, port, dev=True)


@app.command()
def serve(
    directory: Directory = None,
    host: str = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="PORT", envvar="PORT")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="More than one needs Postgres.")] = 1,
) -> None:
    """Serve a project."""
    from perdure.cli.project import choose
    from perdure.cli.serve import serve

    serve(choose(directory), host, port, workers)


@app.command()
def run(
    agent: str, prompt: Annotated[str | None, typer.Argument()] = None, as_json: AsJson = False
) -> None:
    """Print one answer, with no server. Outside a project, the prompt alone will do."""
    import asyncio

    from perdure.cli.run import run_once

    raise typer.Exit(asyncio.run(run_once(agent, prompt, as_json)))


@app.command()
def chat(
    agent: Annotated[str | None, typer.Argument(metavar="[AGENT]")] = None,
    url: Annotated[str | None, typer.Option(help="Attach to this server.")] = None,
    thread: Annotated[str | None, typer.Option(metavar="ID", help="Continue this thread.")] = None,
    key: Annotated[str | None, typer.Option(envvar="PERDURE_API_KEY", help="For --url.")] = None,
) -> None:
    """Chat in the terminal, with this project or with a server."""
    import asyncio

    from perdure.cli.chat.command import chat

    raise typer.Exit(asyncio.run(chat(agent, url, key, thread)))


@app.command()
def export(run: str, tenant: str = "default") -> None:
    """Print a run as a file for `perdure replay`."""
    from perdure.cli.replay import export_run

    export_run(run, tenant)


@app.command()
def replay(
    files: list[Path],
    real_tools: Annotated[bool, typer.Option("--real-tools", help="Run the tools.")] = False,
) -> None:
    """Play exported runs against the current agents, and fail with a diff on any change."""
    from perdure.cli.replay import replay_files

    raise typer.Exit(replay_files(files, real_tools))


@app.command("eval")
def evaluate(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...", help="Cases or folders; by default the project's evals."
        ),
    ] = None,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", help="In place of the agent's. Repeat to compare."),
    ] = None,
    versions: Annotated[
        list[str] | None,
        typer.Option(
            "--version", help="A version, a Markdown file or `current`. Repeat to compare."
        ),
    ] = None,
    baseline: Annotated[Path | None, typer.Option(help="Compare with this --json report.")] = None,
    repeat: Annotated[int, typer.Option(min=1, max=1000, help="Tries of each case.")] = 1,
    concurrency: Annotated[int, typer.Option(min=1, max=1000, help="Tries at once.")] = 4,
    timeout: Annotated[float, typer.Option(min=0.1, help="Seconds for each try.")] = 300,
    judge: Annotated[str | None, typer.Option(help="The model that judges rubrics.")] = None,
    min_pass: Annotated[str, typer.Option(help="Fail below this rate: 0.9, or 90%.")] = "100%",
    real_tools: Annotated[
        bool, typer.Option("--real-tools", help="Run the tools that have no stated result.")
    ] = False,
    module: Annotated[
        str | None, typer.Option("--app", help="A module of yours that calls create_app.")
    ] = None,
    as_json: AsJson = False,
    junit: Annotated[Path | None, typer.Option(help="Also write JUnit XML to this file.")] = None,
) -> None:
    """Run cases on the real model, and report how many pass."""
    from perdure.cli.evals import Output, run_cases
    from perdure.features.evals.plan import Plan

    plan = Plan(models or (), versions or (), repeat, concurrency, timeout, judge, real_tools)
    raise typer.Exit(
        run_cases(paths or [], plan, module, Output(as_json, junit, baseline, min_pass))
    )


@app.command()
def case(run: str, tenant: str = "default") -> None:
    """Print a run as a case for `perdure eval`."""
    from perdure.cli.evals import print_case

    print_case(run, tenant)


@app.command()
def scion(agent: str, task: Annotated[str, typer.Option("--input", metavar="TASK")] = "") -> None:
    """Run an agent in the Scion container runtime."""
    import asyncio

    from perdure.cli.scion import run_in_scion

    raise typer.Exit(asyncio.run(run_in_scion(agent, task)))


@app.command()
def migrate(
    directory: Directory = None,
    role: Annotated[
        str | None, typer.Option(help="Grant this Postgres role what it needs to serve.")
    ] = None,
) -> None:
    """Bring the database to this release's format. A server does this too, as it starts."""
    import asyncio

    from perdure.cli.migrate import migrate_project

    asyncio.run(migrate_project(directory, role))
    typer.echo("The database is up to date.")


@app.command()
def check(directory: Directory = None, as_json: AsJson = False) -> None:
    """List a project's agents, and every problem in its files."""
    from perdure.cli.check import check_project

    raise typer.Exit(check_project(directory, as_json))


@app.command()
def sandbox(directory: Directory = None, host: str = "127.0.0.1", port: Port = 8100) -> None:
    """Run scripts and commands for servers, each confined by bubblewrap."""
    from perdure.cli.project import choose
    from perdure.cli.sandbox import serve_sandbox

    serve_sandbox(choose(directory), host, port)
