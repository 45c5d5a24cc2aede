"""Outbound HTTP to addresses that a model or a user chose."""
