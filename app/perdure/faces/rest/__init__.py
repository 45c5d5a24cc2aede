"""Agents, threads, runs and approvals as JSON."""
