"""Text that an agent's editors give it to search and read."""
