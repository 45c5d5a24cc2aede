"""Comparing vectors inside the database, by sqlite-vec or pgvector."""

import ctypes
import sqlite3
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, REAL

from perdure.core.errors import ConfigError
from perdure.store import privileges
from perdure.store.database import Database, Sqlite
from perdure.store.tables import advisory_lock

WHERE_INSTALLED = """
SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'"""
NEEDS = "embedding_model needs the database's extension for vectors"


@dataclass(frozen=True, slots=True)
class VectorSql:
    """How one database writes a vector's type, a vector, and the distance between two."""

    schema: str | None  # pgvector's, which may be off the search path. None on SQLite.

    @property
    def column_type(self) -> str:
        return f"{self.schema}.vector" if self.schema else "BLOB"

    @property
    def bound_type(self) -> sa.types.TypeEngine[Any]:
        return ARRAY(REAL) if self.schema else sa.LargeBinary()

    def bound(self, vector: Sequence[float]) -> object:
        return list(map(float, vector)) if self.schema else array("f", vector).tobytes()

    def selected(self, column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
        """For `loaded`."""
        return sa.cast(column, self.bound_type) if self.schema else column

    def loaded(self, value: Any) -> Sequence[float]:
        return array("f", value)

    def cosine_distance(self, column: str, vector: Sequence[float]) -> sa.TextClause:
        """1 where either vector is all zeros."""
        if self.schema:  # A subquery, so that the cast is made once.
            given = f"(SELECT CAST(:vector AS {self.column_type}))"
            distance = f"nullif({self.schema}.cosine_distance({column}, {given}), 'NaN')"
        else:
            distance = f"vec_distance_cosine({column}, :vector)"
        value = sa.bindparam("vector", self.bound(vector), self.bound_type)
        return sa.text(f"coalesce({distance}, 1)").bindparams(value)


async def enable_vectors(database: Database) -> VectorSql:
    """Raises ConfigError, saying what to install, if the extension cannot be had."""
    if isinstance(database, Sqlite):
        load_sqlite_vec(database)
        return VectorSql(None)
    return await database.write(_create_pgvector)


def _create_pgvector(db: sa.Connection) -> VectorSql:
    advisory_lock(db, "pgvector")
    if not db.scalar(sa.text(WHERE_INSTALLED)):
        if not db.scalar(sa.text("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'")):
            raise ConfigError(
                f"{NEEDS}, and this Postgres has no pgvector. Install it on the database's "
                "server, or unset embedding_model to search by words alone."
            )
        try:
            db.execute(sa.text("CREATE EXTENSION vector"))
        except sa.exc.DBAPIError as error:
            if not privileges.is_refusal(error):
                raise
            advice = "Have a superuser run `CREATE EXTENSION vector` in this database."
            raise ConfigError(f"{NEEDS}, and this role may not create it. {advice}") from error
    return VectorSql(db.scalar(sa.text(WHERE_INSTALLED)))


def load_sqlite_vec(database: Sqlite) -> None:
    """Into each connection from now on. Those that are open are closed."""
    import sqlite_vec

    def load(connection: sqlite3.Connection, record: object) -> None:
        connection.enable_load_extension(True)
        sqlite_vec.load(connection)
        connection.enable_load_extension(False)

    if hasattr(sqlite3.Connection, "enable_load_extension"):
        sa.event.listen(database.engine, "connect", load)
    else:
        _load_into_the_library(sqlite_vec.loadable_path())
    database.engine.dispose()


def _load_into_the_library(path: str) -> None:
    """Python is often built without its call for this, though its SQLite takes extensions.

    A second copy of SQLite would not do: two in one process break each other's locks on a file.
    """
    import _sqlite3
    from glob import escape, glob

    try:
        library = ctypes.CDLL(getattr(_sqlite3, "__file__", None))
        extension = ctypes.CDLL(glob(f"{escape(path)}.*")[0])
        can_load = not library.sqlite3_compileoption_used(b"OMIT_LOAD_EXTENSION")
        loaded = can_load and library.sqlite3_auto_extension(extension.sqlite3_vec_init) == 0
    except (OSError, AttributeError):
        loaded = False
    if not loaded:
        raise ConfigError(
            f"{NEEDS}, and this Python's SQLite cannot load sqlite-vec. Use a Python from uv, "
            "Homebrew or your distribution, or Postgres with pgvector."
        )
