"""The console's API, as commands."""
