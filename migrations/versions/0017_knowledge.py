"""Documents and their passages. The table of vectors is made when a server first needs it."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
PENDING = sa.text("status = 'pending'")


def _part_of(table: str, name: str, primary_key: bool = False) -> sa.Column[int]:
    whole = sa.ForeignKey(f"{table}.key", ondelete="CASCADE")
    return sa.Column(name, KEY, whole, nullable=False, primary_key=primary_key)


def upgrade() -> None:
    op.add_column("context_files", sa.Column("data", sa.LargeBinary()))
    op.add_column("context_files", sa.Column("fingerprint", sa.Text()))
    columns = ["tenant", "agent", "path", "fingerprint", "folder"]
    op.create_index("context_files_by_content", "context_files", columns)
    op.create_table(
        "knowledge_shelves",
        sa.Column("key", KEY, primary_key=True),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("removals", sa.BigInteger(), nullable=False),
        sa.Column("problem", sa.Text()),
        sa.Column("retry_at", sa.BigInteger(), nullable=False),
        sa.Index("knowledge_shelves_by_place", "tenant", "agent", "name", unique=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "knowledge_documents",
        sa.Column("key", KEY, primary_key=True),
        _part_of("knowledge_shelves", "shelf_key"),
        sa.Column("content_id", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text()),
        sa.Column("language", sa.Text(), nullable=False),
        sa.Column("passages", sa.Integer(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("unused_since", sa.BigInteger()),
        sa.Column("data", sa.LargeBinary()),
        sa.Index("knowledge_documents_by_content", "shelf_key", "content_id", unique=True),
        sa.Index("knowledge_documents_by_revision", "shelf_key", "revision"),
        sa.Index(
            "knowledge_documents_pending",
            "shelf_key",
            "key",
            postgresql_where=PENDING,
            sqlite_where=PENDING,
        ),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "knowledge_passages",
        _part_of("knowledge_documents", "document_key", primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("terms", sa.LargeBinary(), nullable=False),
        sa.Column("anchor", sa.Text(), nullable=False),
        sa.Column("heading", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Index("knowledge_passages_by_digest", "digest"),
    )
    op.create_table(
        "knowledge_embeddings",
        sa.Column("key", KEY, primary_key=True),
        _part_of("knowledge_documents", "document_key"),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("done", sa.Integer(), nullable=False),
        sa.Column("problem", sa.Text()),
        sa.Column("unused_since", sa.BigInteger()),
        sa.Index("knowledge_embeddings_by_document", "document_key", "model", unique=True),
        sqlite_autoincrement=True,
    )
