"""An agent's `permissions`, and its project's restrictions."""
