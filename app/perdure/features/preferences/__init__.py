"""Instruction overlays, and the tools that a person has switched off."""
