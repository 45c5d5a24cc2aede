"""The vectors of passages. Their table is made when first needed, since its type may not exist."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from perdure.features.context_files.index import store
from perdure.features.context_files.index.store import PassageRow, documents, embeddings, passages
from perdure.store.tables import advisory_lock, among, insert
from perdure.store.vectors import VectorSql

# The shelf and the document are here too, so that a search reads no other table.
CREATE = """
CREATE TABLE knowledge_vectors (
    embedding_key BIGINT NOT NULL REFERENCES knowledge_embeddings (key) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    shelf_key BIGINT NOT NULL,
    model TEXT NOT NULL,
    document_key BIGINT NOT NULL,
    vector {type} NOT NULL,
    PRIMARY KEY (embedding_key, position)
)"""
_PLACE = ("embedding_key", "position", "shelf_key", "model", "document_key")
_document, _embedding, _passage = documents.c, embeddings.c, passages.c

At = tuple[int, int]  # A passage's document and position.


@dataclass(frozen=True, slots=True)
class Vectors:
    """Those of one model."""

    sql: VectorSql
    model: str
    only_language: str | None

    @property
    def _table(self) -> sa.TableClause:
        places = (sa.column(n, sa.Text if n == "model" else sa.BigInteger) for n in _PLACE)
        return sa.table("knowledge_vectors", *places, sa.column("vector", self.sql.bound_type))

    def create_table(self, db: sa.Connection) -> None:
        advisory_lock(db, "knowledge_vectors")
        if not sa.inspect(db).has_table("knowledge_vectors"):
            db.execute(sa.text(CREATE.format(type=self.sql.column_type)))
            index = "knowledge_vectors_by_shelf ON knowledge_vectors (shelf_key, model)"
            db.execute(sa.text(f"CREATE INDEX {index}"))

    def lacking(self) -> sa.Select[int, int, int]:
        """The shelf, key and embedded count of each document that has passages left."""
        of_model = (_embedding.document_key == _document.key) & (_embedding.model == self.model)
        done = sa.func.coalesce(_embedding.done, 0)
        query = sa.select(_document.shelf_key, _document.key, done)
        query = query.select_from(documents.outerjoin(embeddings, of_model))
        if self.only_language:
            query = query.where(_document.language == self.only_language)
        return query.where(store.IN_USE, done < _document.passages)

    def next_to_embed(
        self, db: sa.Connection, shelf_key: int, after: int, most: int
    ) -> list[PassageRow]:
        """Of the documents from the key `after` on."""
        lacking = self.lacking().where(_document.shelf_key == shelf_key, _document.key >= after)
        found: list[PassageRow] = []
        for _, document_key, done in db.execute(lacking.order_by(_document.key).limit(most)).all():
            if len(found) < most:
                found += store.passages_of(db, document_key, done, most - len(found))
        return found

    def known(self, db: sa.Connection, shelf_key: int, digests: Collection[str]) -> dict[str, At]:
        """Where the shelf has a vector of these texts already, as after a small edit to a file."""
        query = (
            sa.select(_passage.digest, _embedding.key, _passage.position)
            .join(embeddings, _embedding.document_key == _passage.document_key)
            .where(_passage.digest.in_(digests), _embedding.model == self.model)
            .where(_passage.position < _embedding.done, _embedding.problem.is_(None))
            .add_columns(
                sa.select(_document.shelf_key)
                .where(_document.key == _passage.document_key)
                .scalar_subquery()
            )
        )
        rows = db.execute(query)
        return {digest: (key, at) for digest, key, at, shelf in rows if shelf == shelf_key}

    def save(
        self,
        db: sa.Connection,
        shelf_key: int,
        batch: Sequence[PassageRow],
        made: Mapping[str, Sequence[float] | str],
    ) -> None:
        """`made` has, by digest, a vector or why there is none. The rest are copied."""
        if not (shelf := store.changing(db, shelf_key)):
            return
        known = self.known(db, shelf_key, {each.digest for each in batch} - made.keys())
        keys = {passage.document_key for passage in batch}
        change = documents.update().where(_document.key.in_(keys)).values(revision=shelf.revision)
        if not (keys := set(db.scalars(change.returning(_document.key)))):
            return
        begun = [{"document_key": key, "model": self.model, "done": 0} for key in keys]
        db.execute(insert(db, embeddings).on_conflict_do_nothing(), begun)
        state = sa.select(_embedding.document_key, _embedding.key, _embedding.done)
        state = state.add_columns(_embedding.problem)
        progress = {
            row.document_key: {"of": row.key, "done": row.done, "problem": row.problem}
            for row in db.execute(
                state.where(_embedding.document_key.in_(keys), _embedding.model == self.model)
            )
        }
        rows = []
        for passage in batch:
            so_far, vector = progress.get(passage.document_key), made.get(passage.digest)
            is_next = so_far and so_far["done"] == passage.position
            if not (so_far and is_next and (vector or passage.digest in known)):
                continue  # Another replica has been here, or has removed what it was copied from.
            so_far["done"] += 1
            values = (so_far["of"], passage.position, shelf_key, self.model, passage.document_key)
            row = dict(zip(_PLACE, values, strict=True))
            if isinstance(vector, str):
                so_far["problem"] = vector
            elif vector:
                rows.append(row | {"vector": self.sql.bound(vector)})
            else:
                self._copy(db, known[passage.digest], row)
        if rows:
            db.execute(self._table.insert(), rows)
        change = embeddings.update().where(_embedding.key == sa.bindparam("of"))
        db.execute(change, list(progress.values()))

    def _copy(self, db: sa.Connection, source: At, row: Mapping[str, object]) -> None:
        table = self._table
        there = (table.c.embedding_key == source[0]) & (table.c.position == source[1])
        vector = sa.select(table.c.vector).where(there).scalar_subquery()
        db.execute(table.insert().values({**row, "vector": vector}))

    def at(self, db: sa.Connection, places: Sequence[At]) -> dict[At, Sequence[float]]:
        """Of those that have one, in their order."""
        table = self._table
        place = (_embedding.document_key, table.c.position)
        query = sa.select(*place, self.sql.selected(table.c.vector))
        query = query.join_from(embeddings, table, table.c.embedding_key == _embedding.key)
        rows = db.execute(query.where(_embedding.model == self.model, store.is_at(*place, places)))
        found = {(key, position): self.sql.loaded(vector) for key, position, vector in rows}
        return {each: found[each] for each in places if each in found}

    def nearest(
        self,
        db: sa.Connection,
        vector: Sequence[float],
        shelf_keys: Collection[int],
        left_out: Collection[int],
        limit: int,
    ) -> dict[At, float]:
        """By cosine, on these shelves alone, and without the documents that are `left_out`."""
        table = self._table
        measure = self.sql.cosine_distance("vector", vector)
        distance = sa.type_coerce(measure, sa.Float).label("distance")
        query = sa.select(table.c.document_key, table.c.position, distance)
        query = query.where(table.c.shelf_key.in_(shelf_keys), table.c.model == self.model)
        if left_out:
            query = query.where(~among(db, table.c.document_key, left_out))
        rows = db.execute(query.order_by(sa.literal_column("distance")).limit(limit))
        return {(document_key, position): 1 - apart for document_key, position, apart in rows}
