"""Other agents, and short-lived helpers, as tools."""
