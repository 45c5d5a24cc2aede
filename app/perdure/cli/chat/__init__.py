"""`perdure chat`, a client of the public API."""
