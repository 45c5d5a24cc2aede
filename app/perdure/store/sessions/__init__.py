"""Postgres sessions with deadlines. Each driver is imported only when it is needed."""
