"""The permission gate."""
