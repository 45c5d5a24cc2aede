"""MCP servers that a model adds for a person."""
