"""Totals of runs over time."""
