"""On Postgres: the schemas of a project and of its queue, and what a role needs on them."""

import re

import sqlalchemy as sa

from perdure.core.errors import ConfigError
from perdure.core.values import digest

QUEUE_SCHEMA = "perdure_dbos"
LONGEST_NAME = 63  # In bytes. Postgres cuts off the rest.
REFUSED = "42501"
NO_USABLE_SCHEMA = "3F000"
PATH_ENTRY = re.compile(r'"(?:[^"]|"")*"|[^\s,]+')
OWN_SCHEMA = sa.text(
    "SELECT nspname FROM pg_namespace JOIN pg_class ON relnamespace = pg_namespace.oid "
    "WHERE pg_class.oid = 'runs'::regclass"
)


def make_own_schema(db: sa.Connection) -> None:
    """The first that `search_path` names, unless the role can use one of them already."""
    if db.scalar(sa.text("SELECT current_schema()")) is None and (name := _first_on_path(db)):
        db.execute(sa.schema.CreateSchema(name, if_not_exists=True))


def _first_on_path(db: sa.Connection) -> str | None:
    for name in PATH_ENTRY.findall(db.execute(sa.text("SHOW search_path")).scalar_one()):
        if name.strip('"') not in ("", "$user"):
            return str(name[1:-1].replace('""', '"') if name.startswith('"') else name.lower())
    return None


def missing_for_tables(db: sa.Connection) -> str:
    """What to tell someone whose role was refused the project's own schema."""
    role, schema = db.execute(sa.text("SELECT current_user, current_schema()")).one()
    return (
        f"The role {role!r} may not make or use the tables in the schema "
        f"{schema or _first_on_path(db)}. To make them and GRANT it their rows, "
        f"run `perdure migrate --role {role}` as the database's owner."
    )


def queue_schema(db: sa.Connection) -> str:
    """One for each project's schema, since a queue's entries name runs by their keys."""
    own: str = db.execute(OWN_SCHEMA).scalar_one()
    name = QUEUE_SCHEMA if own == "public" else f"{QUEUE_SCHEMA}_{own}"
    return name if len(name.encode()) <= LONGEST_NAME else f"{QUEUE_SCHEMA}_{digest(own)[:32]}"


def is_refusal(error: Exception) -> bool:
    return getattr(getattr(error, "orig", None), "sqlstate", None) in (REFUSED, NO_USABLE_SCHEMA)


def missing_for_queue(db: sa.Connection) -> str:
    """What to tell someone whose role was refused the queue's schema."""
    quote, schema = db.dialect.identifier_preparer.quote, queue_schema(db)
    role, database = db.execute(sa.text("SELECT current_user, current_database()")).one()
    ahead = f"run `perdure migrate --role {role}` as the database's owner"
    if db.scalar(sa.text("SELECT to_regnamespace(:name) IS NULL"), {"name": quote(schema)}):
        grant = f"GRANT CREATE ON DATABASE {quote(database)} TO {quote(role)}"
        return f"The role {role!r} may not create the schema {schema}. {grant}, or {ahead}."
    return (
        f"The role {role!r} may not use or update the queue's schema, {schema}. To GRANT it USAGE "
        f"there and SELECT, INSERT, UPDATE and DELETE on its tables, {ahead}."
    )


def allow_to_serve(db: sa.Connection, role: str, tables: list[str]) -> None:
    """Rights to the rows of these tables and of the queue's. A host's own tables are left out."""
    if not db.scalar(sa.text("SELECT 1 FROM pg_roles WHERE rolname = :role"), {"role": role}):
        raise ConfigError(f"There is no role {role!r}. Make it with CREATE ROLE first.")
    quote = db.dialect.identifier_preparer.quote
    own, queue = quote(db.execute(OWN_SCHEMA).scalar_one()), quote(queue_schema(db))
    for grant in (
        f"USAGE ON SCHEMA {own}, {queue}",
        f"SELECT, INSERT, UPDATE, DELETE ON {', '.join(map(quote, tables))}",
        f"SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {queue}",
        f"USAGE ON SEQUENCE {', '.join(_sequences(db, tables))}",
    ):
        db.exec_driver_sql(f"GRANT {grant} TO {quote(role)}")


def _sequences(db: sa.Connection, tables: list[str]) -> list[str]:
    owned = sa.text(
        "SELECT objid::regclass::text FROM pg_depend JOIN pg_sequence ON seqrelid = objid "
        "WHERE refobjid::regclass::text = ANY(:tables)"
    )
    return list(db.scalars(owned, {"tables": tables}))
