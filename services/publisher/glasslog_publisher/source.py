"""Where a site's commits come from: its forge, its branch and its clone."""

from pathlib import Path

from glasslog.config import Site
from glasslog.forge import open_forge
from glasslog.models import Delivery
from glasslog.store import Store
from glasslog_publisher.clone import Clone
from glasslog_publisher.remote import Remote
from glasslog_publisher.visibility import is_public
from glasslog_publisher.whereabouts import Whereabouts


class Source:
    def __init__(self, site: Site, store: Store, clone: Path) -> None:
        self.forge = open_forge(site)
        self._whereabouts = Whereabouts(site, self.forge, store)
        self.remote = Remote(self._whereabouts.site, self.forge)
        self.clone = Clone(clone, self.remote)
        self.branch = site.branch
        # A work tree's HEAD moves with every checkout, which must not publish that branch.
        self._follows_head = not site.branch and not Path(site.repo, ".git").exists()

    def ask_forge(self) -> bool:
        """Whether the repository is public. It may be slow, and may run beside a fetch."""
        self._whereabouts.check()
        self.remote.site = self._whereabouts.site
        return is_public(self.remote.site)

    def fetch(self, deliveries: list[Delivery], *, poll: bool) -> None:
        surprised = any(delivery.branch != self.branch for delivery in deliveries)
        if not self.branch or (self._follows_head and (poll or surprised)):
            # Keeping a deleted branch's name lets the error name it.
            self.branch = self.remote.default_branch() or self.branch
        self.clone.fetch(self.branch)
