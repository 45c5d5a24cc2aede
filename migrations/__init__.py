"""Alembic migrations, shipped as `perdure.migrations`."""
