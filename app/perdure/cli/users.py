"""`perdure users`."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from perdure.core.parts import Parts

app = typer.Typer(help="Export or erase all that is held about a person.", no_args_is_help=True)


@app.command()
def export(user: str, tenant: str = "default") -> None:
    """Print it as JSON."""
    import asyncio

    from perdure.access.keys import OPERATOR
    from perdure.core.identity import User
    from perdure.features.personal_data.exporter import Exporter

    async def print_all() -> None:
        async with _parts() as parts:
            async for piece in await parts.get(Exporter).export(User(OPERATOR, tenant, True), user):
                sys.stdout.buffer.write(piece)

    asyncio.run(print_all())


@app.command()
def erase(
    user: str,
    tenant: str = "default",
    yes: Annotated[bool, typer.Option("--yes", help="At a terminal, do not ask first.")] = False,
) -> None:
    """Stop their runs, and erase it. This cannot be undone."""
    import asyncio

    from perdure.access.keys import OPERATOR
    from perdure.core.identity import User
    from perdure.features.personal_data.eraser import Eraser

    async def erase_all() -> bool:
        async with _parts() as parts:
            return await parts.get(Eraser).erase(User(OPERATOR, tenant, True), user)

    who = f"{user!r} of the tenant {tenant!r}"
    if sys.stdin.isatty() and not yes:
        typer.confirm(f"Erase {who}? This cannot be undone.", abort=True)
    typer.echo(f"Erased {who}." if asyncio.run(erase_all()) else f"Nothing was held about {who}.")


@asynccontextmanager
async def _parts() -> "AsyncIterator[Parts]":
    """Of a runtime that takes no runs, so that it can work beside a server."""
    from contextlib import redirect_stdout

    from perdure import assembly, process
    from perdure.cli.storage import storing_project
    from perdure.core.host import Host
    from perdure.project.settings import export_dotenv
    from perdure.store.schema import open_database

    root, settings = storing_project(None)
    export_dotenv(root)
    with redirect_stdout(sys.stderr):  # The project's modules may print.
        loaded = process.load(root)
    async with open_database(root, settings) as database:
        yield assembly.build(loaded, database, Host()).parts
