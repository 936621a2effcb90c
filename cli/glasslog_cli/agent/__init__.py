"""What runs beside an agent: `glasslog hook`, `tail` and `commit`."""
