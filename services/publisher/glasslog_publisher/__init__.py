"""Fetches, publishes and polls. The only service that writes the ledger."""
