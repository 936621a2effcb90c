"""A site's `_redirects` and `_headers`: read by the publisher, and obeyed by the feed."""

from collections.abc import Sequence

from glasslog.hosting.headers import HeaderRule
from glasslog.hosting.redirects import Redirect
from glasslog.models import Model

ENGINE_NAMES = {
    *("_activity", "_changes", "_changes.atom", "_embed.js", "_graph", "_healthz", "_history"),
    *("_ledger", "_raw", "_readyz", "_runs", "_versions"),
}
"""What a URL starts with if it is Glasslog's own."""


class Rules(Model):
    redirects: Sequence[Redirect] = ()
    headers: Sequence[HeaderRule] = ()
