"""Labelling by allowlist: what is shown is put together from known parts, never scrubbed."""
