"""Each Postgres session's last commit, which tells what became of one whose answer was lost.

A transaction's id would not do: after a crash or a failover, another transaction can have it.
"""

import sqlalchemy as sa

from perdure.store.tables import Millis, metadata, required

KEPT_MILLIS = 7 * 24 * 3600 * 1000
NOW = "(extract(epoch FROM now()) * 1000)::bigint"
LAST = "SELECT number FROM last_commits WHERE session = $1"

last_commits = sa.Table(
    "last_commits",
    metadata,
    required("session", sa.Text, primary_key=True),
    required("number", sa.BigInteger),
    required("written_at", Millis),
)


def commit_statement(session: str, number: int) -> str:
    """One round trip. A transaction that changed nothing can be repeated, so it leaves no row."""
    return f"""
        INSERT INTO last_commits (session, number, written_at)
        SELECT '{session}', {number}, {NOW} WHERE pg_current_xact_id_if_assigned() IS NOT NULL
        ON CONFLICT (session)
        DO UPDATE SET number = excluded.number, written_at = excluded.written_at;
        COMMIT"""


def remove_old(db: sa.Connection) -> None:
    db.exec_driver_sql(f"DELETE FROM last_commits WHERE written_at < {NOW} - {KEPT_MILLIS}")
