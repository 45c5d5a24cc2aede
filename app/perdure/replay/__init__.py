"""A run as a regression test: export it, and play it against today's agent."""
