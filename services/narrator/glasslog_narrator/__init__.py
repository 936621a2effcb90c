"""Turns raw steps into public ones, and keeps the agents' runs and captions."""
