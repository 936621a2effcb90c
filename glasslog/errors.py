"""Errors whose message is for the operator: it names the cause and the fix."""


class GlasslogError(Exception):
    pass


class ConfigError(GlasslogError):
    """Trying again cannot help until the operator changes a setting."""


class StoreError(GlasslogError):
    """The store lacks something that the ledger names, or holds it damaged."""


class LimitError(GlasslogError):
    """The input is past a stated limit."""
