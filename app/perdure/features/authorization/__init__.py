"""An agent's `authorization-policy`."""
