"""Reporting to the Scion container runtime."""
