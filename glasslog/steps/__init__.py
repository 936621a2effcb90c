"""What agents did: as they report it, and as the public sees it."""
