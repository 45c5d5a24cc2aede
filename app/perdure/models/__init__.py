"""Provider adapters and the registry that chooses among them."""
