"""`perdure keys`."""

from typing import Annotated

import typer

app = typer.Typer(help="Manage API keys, for auth = keys.", no_args_is_help=True)


@app.command()
def create(
    user: str,
    tenant: str = "default",
    admin: Annotated[bool, typer.Option("--admin", help="Sees all of the tenant.")] = False,
    roles: Annotated[
        list[str] | None,
        typer.Option("--role", help="A role, as a tool's `approvers` names it. May be repeated."),
    ] = None,
) -> None:
    """Make a key and print it, once. Only its hash is stored."""
    from perdure.access import keys
    from perdure.cli.storage import in_database
    from perdure.core.identity import User

    if not all(0 < len(name.strip()) <= 256 and name.isprintable() for name in (user, tenant)):
        raise typer.BadParameter("a user or tenant has 1 to 256 printable characters.")
    for role in roles or ():
        if not (0 < len(role) <= 256 and role.isprintable()) or role != role.strip() or "," in role:
            raise typer.BadParameter(
                "a role has 1 to 256 printable characters, with no comma and no space at either "
                "end. Repeat --role for each."
            )
    holder = User(user, tenant, admin, roles or ())
    typer.echo(in_database(None, lambda db: keys.create(db, holder)))


@app.command("list")
def list_keys() -> None:
    """Print each key's id, user, tenant, kind, date and roles."""
    from perdure.access import keys
    from perdure.cli.storage import in_database
    from perdure.core.values import iso_time

    for row in in_database(None, keys.listing):
        kind, roles = "admin" if row.admin else "user", ",".join(row.roles or ())
        fields = [row.id, row.owner, row.tenant, kind, iso_time(row.created_at), roles]
        typer.echo("\t".join(filter(None, fields)))


@app.command()
def revoke(key: Annotated[str, typer.Argument(help="The key, or its id.")]) -> None:
    """End a key and its streams. With a person's last key, their runs end too."""
    from perdure.access import keys
    from perdure.cli.storage import in_database
    from perdure.core.errors import NotFound

    if not in_database(None, lambda db: keys.revoke(db, key)):
        raise NotFound("There is no such key. `perdure keys list` shows their ids.")
