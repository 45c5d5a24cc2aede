"""Removing what is older than the `retention` setting allows."""
