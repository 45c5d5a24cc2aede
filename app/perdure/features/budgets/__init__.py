"""Caps on what a tenant spends in a month, and a person in a day."""
