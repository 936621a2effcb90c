"""A site's `_redirects` and `_headers`: read by the publisher, and obeyed by the feed."""

from collections.abc import Sequence

from glasslog.hosting.headers import HeaderRule
from glasslog.hosting.redirects import Redirect
from glasslog.models import Model


class Rules(Model):
    redirects: Sequence[Redirect] = ()
    headers: Sequence[HeaderRule] = ()
