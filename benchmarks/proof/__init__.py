"""Mixed work under faults, and the one checker that judges what came of it."""
