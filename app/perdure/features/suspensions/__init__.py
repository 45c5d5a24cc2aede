"""Ending the work of a person who has lost their access."""
