"""The index of runs' and threads' metadata. A label is the digest of one `name:value`."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from perdure.core.values import Json, digest, dumps
from perdure.store.tables import among, metadata, only, part_of, required, runs, threads

FEW = 1000


def _label(tenant: str, pair: str) -> str:
    return digest(dumps([tenant, pair]))


@dataclass(frozen=True, slots=True)
class Matches:
    """The rows that have some labels."""

    index: sa.Table
    labels: Sequence[str]
    few: Sequence[int] | None = None  # The keys of all that have the rarest, if it is rare.
    newest: int | None = None

    def within(self, db: sa.Connection, table: sa.Table) -> sa.FromClause:
        """Where to look. A label that is common is met soon by walking the list in its order."""
        return table if self.few is None else only(table, among(db, table.c.key, self.few))

    def filters(self, key: sa.ColumnElement[int]) -> list[sa.ColumnElement[bool]]:
        c = self.index.c
        # Not EXISTS, which a planner may turn into a join that reads every row with the label.
        has = [
            sa.select(c.of_key).where(c.label == label, c.of_key == key).scalar_subquery()
            for label in self.labels
        ]
        bound = [] if self.newest is None else [key <= self.newest]
        return [*bound, *(each.is_not(None) for each in has)]


class Labels:
    def __init__(self, name: str, of: sa.Table) -> None:
        self._index = sa.Table(
            name,
            metadata,
            required("label", sa.Text, primary_key=True),
            part_of(of.name, "of_key", primary_key=True),
            sa.Index(f"{name}_by_key", "of_key"),
        )

    def add(self, db: sa.Connection, tenant: str, key: int, given: Json | None) -> None:
        """Lists and objects get none."""
        labels = {
            _label(tenant, f"{name}:{value if isinstance(value, str) else dumps(value)}")
            for name, value in (given or {}).items()
            if not isinstance(value, list | dict)
        }
        if labels:
            db.execute(self._index.insert(), [{"label": each, "of_key": key} for each in labels])

    def clear(self, db: sa.Connection, key: int) -> None:
        db.execute(self._index.delete().where(self._index.c.of_key == key))

    def matching(self, db: sa.Connection, tenant: str, pairs: Sequence[str]) -> Matches:
        c, labels = self._index.c, [_label(tenant, pair) for pair in pairs]
        latest = sa.select(c.of_key).order_by(c.of_key.desc()).limit(FEW)
        found = [list(db.scalars(latest.where(c.label == label))) for label in labels]
        if found and len(rarest := min(found, key=len)) < FEW:
            return Matches(self._index, labels, few=rarest)
        return Matches(self._index, labels, newest=min((keys[0] for keys in found), default=None))


of_runs, of_threads = Labels("run_labels", runs), Labels("thread_labels", threads)
