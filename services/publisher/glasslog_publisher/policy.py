"""The operator's choice of what is public, and the ids by which the ledger refers to it."""

import hmac
import json
import secrets
from typing import NamedTuple

from glasslog.config import Site
from glasslog.errors import ConfigError
from glasslog.globs import Globs
from glasslog.ledger.state import State
from glasslog.store import Store
from glasslog_publisher.rules import RULES_VERSION


class Disclosure(NamedTuple):
    id: str
    globs: Globs


class Policy:
    def __init__(self, site: Site, store: Store, at_start: State) -> None:
        # The ledger is public and globs can name private paths, so their ids are keyed.
        if (salt := store.get("salt")) is None:
            store.create("salt", secrets.token_bytes(32))
            salt = store.get("salt") or b""
        self._salt = salt
        self._disclose = site.disclose
        source = [site.address.web_url or site.address.url, site.branch, bool(site.site_url)]
        self.id = self._id([RULES_VERSION, site.publish, site.root, site.disclose, *source])
        self._replaces = at_start.live.policy if at_start.live else None

    def disclosure(self, *, public: bool) -> Disclosure | None:
        patterns = self._disclose
        if patterns is None:
            patterns = ["**"] if public else []
        return Disclosure(self._id(patterns), Globs(patterns)) if patterns else None

    def check_current(self, state: State) -> None:
        """During a rollout, the old publisher must not undo the new one's settings."""
        if state.live and state.live.policy not in (self.id, self._replaces):
            raise ConfigError(
                "Another publisher has since published this site with another `repo`, `branch`, "
                "`publish`, `root` or `disclose`, so this one no longer does. Stop it, or restart "
                "it with the settings that you want."
            )
        if state.live and state.live.policy == self.id:
            self._replaces = None

    def _id(self, value: object) -> str:
        return hmac.new(self._salt, json.dumps(value).encode(), "sha256").hexdigest()
