"""The web console's shell and widgets."""
