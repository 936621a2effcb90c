"""The operators' plane: the whole change log, and the commands that undo."""
