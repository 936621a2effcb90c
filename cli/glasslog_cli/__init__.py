"""The `glasslog` command."""
