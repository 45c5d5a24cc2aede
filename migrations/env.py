"""Alembic runs this inside the transaction that `perdure.store.schema.migrate` opened."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
