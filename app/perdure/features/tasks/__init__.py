"""Work that is handed to an agent with nobody watching."""
