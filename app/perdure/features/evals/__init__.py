"""Cases that show whether an agent got better: writing one from a run, and trying them."""
