"""Fetches, publishes and polls. The only writer of the ledger."""
