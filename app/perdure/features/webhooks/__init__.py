"""Signed requests that tell the host application what has happened."""
