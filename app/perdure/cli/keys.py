"""`perdure keys`."""

from typing import Annotated

import typer

app = typer.Typer(help="Manage API keys, for auth = keys.", no_args_is_help=True)


@app.command()
def create(
    user: str,
    tenant: str = "default",
    admin: Annotated[bool, typer.Option("--admin", help="Sees all of the tenant.")] = False,
) -> None:
    """Make a key and print it, once. Only its hash is stored."""
    from perdure.access import keys
    from perdure.cli.storage import in_database
    from perdure.core.identity import User

    if not all(0 < len(name.strip()) <= 256 and name.isprintable() for name in (user, tenant)):
        raise typer.BadParameter("a user or tenant has 1 to 256 printable characters.")
    typer.echo(in_database(None, lambda db: keys.create(db, User(user, tenant, admin))))


@app.command("list")
def list_keys() -> None:
    """Print each key's id, user, tenant, role and date."""
    from perdure.access import keys
    from perdure.cli.storage import in_database
    from perdure.core.values import iso_time

    for row in in_database(None, keys.listing):
        role = "admin" if row.admin else "user"
        typer.echo("\t".join([row.id, row.owner, row.tenant, role, iso_time(row.created_at)]))


@app.command()
def revoke(key: Annotated[str, typer.Argument(help="The key, or its id.")]) -> None:
    """End a key and its streams. With a person's last key, their runs end too."""
    from perdure.access import keys
    from perdure.cli.storage import in_database
    from perdure.core.errors import NotFound

    if not in_database(None, lambda db: keys.revoke(db, key)):
        raise NotFound("There is no such key. `perdure keys list` shows their ids.")
