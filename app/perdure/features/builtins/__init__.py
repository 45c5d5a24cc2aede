"""The tools that an agent gets by naming them."""
