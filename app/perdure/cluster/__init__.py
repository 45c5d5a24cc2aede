"""Runs among replicas: admission, claims, heartbeats and the queue."""
