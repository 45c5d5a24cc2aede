"""Measurements. They start real servers with the tests' harness, and need Linux."""
