"""Turning a file's bytes into passages. All but `converter` runs in a child process."""
