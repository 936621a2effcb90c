"""A site's signed hash chain. docs/ledger.md defines the format."""
