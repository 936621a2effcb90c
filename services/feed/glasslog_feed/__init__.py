"""The public plane: site files, the feed and the ledger."""
