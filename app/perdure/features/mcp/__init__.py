"""Tools from declared MCP servers."""
