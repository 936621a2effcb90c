"""What narration needs from git. The publisher keeps it, since no other service can read git."""

from contextlib import suppress

from pydantic import ValidationError

from glasslog.models import Model
from glasslog.store import Store

_KEY = "context.json"


class Context(Model):
    """Can be rebuilt from the ledger and the repository."""

    version: int = 0
    commit: str | None = None
    manifest: str | None = None
    once_live: str | None = None
    """A manifest of the names that have been live and no longer are."""
    disclosed: str | None = None
    """A manifest of the tracked names that `disclosure` covers."""
    disclosure: str | None = None
    daydream: str | None = None
    steps_read_at: str | None = None
    """The last commit whose `_steps.jsonl` has reached the narrator."""


def load_context(store: Store) -> Context:
    with suppress(ValidationError):
        return Context.model_validate_json(store.get(_KEY) or b"")
    return Context()


def save_context(store: Store, context: Context) -> None:
    store.replace(_KEY, context.model_dump_json().encode())
