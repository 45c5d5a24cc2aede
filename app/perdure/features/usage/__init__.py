"""Reports from the ledger of model calls."""
