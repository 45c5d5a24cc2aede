"""People's secrets, for their agents' tools."""
