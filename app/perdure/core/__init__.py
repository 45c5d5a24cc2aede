"""Plain data and protocols. No I/O."""
