"""AG-UI, which is also the log's own format."""
