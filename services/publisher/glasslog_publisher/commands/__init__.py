"""Operators' commands: going back, pinning and withdrawing."""
