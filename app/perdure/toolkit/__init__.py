"""What several features' tools share."""
