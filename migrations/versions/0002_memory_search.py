"""The full-text index of memories."""

from alembic import op

revision = "0002"
down_revision = "0001"

POSTGRES = ["CREATE INDEX memories_by_terms ON memories USING gin (to_tsvector('english', terms))"]
SQLITE = [
    "CREATE VIRTUAL TABLE memory_terms USING fts5(terms, tokenize = porter)",
    "CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN "
    "INSERT INTO memory_terms (rowid, terms) VALUES (new.key, new.terms); END",
    "CREATE TRIGGER memory_changed AFTER UPDATE OF terms ON memories BEGIN "
    "UPDATE memory_terms SET terms = new.terms WHERE rowid = new.key; END",
    "CREATE TRIGGER memory_deleted AFTER DELETE ON memories BEGIN "
    "DELETE FROM memory_terms WHERE rowid = old.key; END",
]


def upgrade() -> None:
    for statement in SQLITE if op.get_bind().dialect.name == "sqlite" else POSTGRES:
        op.execute(statement)
