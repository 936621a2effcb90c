"""`glasslog verify`: checks a history, and says what it did not check."""
