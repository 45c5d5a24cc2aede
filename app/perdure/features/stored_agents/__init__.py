"""Agents that people write and keep in the database."""
