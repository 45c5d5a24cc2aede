"""An MCP server, with a tool for each agent. It keeps no session, so any replica will do."""
