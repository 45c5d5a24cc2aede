"""A new thread from another's history."""
