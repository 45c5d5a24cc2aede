"""The `perdure` command. Each command imports what it needs, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

Directory = Annotated[
    Path | None,
    typer.Argument(metavar="[DIR]", help="The project; by default the nearest one from here up."),
]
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
def check(directory: Directory = None, as_json: AsJson = False) -> None:
    """List a project's agents, and every problem in its files."""
    from perdure.cli.check import check_project

    raise typer.Exit(check_project(directory, as_json))


@app.command()
def sandbox(directory: Directory = None, host: str = "127.0.0.1", port: int = 8100) -> None:
    """Run scripts and commands for servers, each confined by bubblewrap."""
    from perdure.cli.sandbox import serve_sandbox
    from perdure.project.root import find_root

    serve_sandbox(find_root(directory), host, port)
