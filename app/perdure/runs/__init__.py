"""The runtime: submitting runs, driving them, and following their events."""
