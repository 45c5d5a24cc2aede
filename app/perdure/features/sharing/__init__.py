"""Letting other people at a thread."""
