"""One run: its loop, steps, calls, gate, journal and ending."""
