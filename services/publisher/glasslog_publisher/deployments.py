"""For a site that is hosted elsewhere: which commit is live there, and since when."""

from contextlib import suppress

import structlog
from redis import RedisError

from glasslog.cache import SiteCache
from glasslog.changes import outline_of
from glasslog.ledger.state import State
from glasslog.models import Delivery, Deployment
from glasslog.objects import Objects
from glasslog_publisher.repository import Repository

log = structlog.get_logger()


def deployed(
    reports: list[Deployment], branch: Repository, state: State, objects: Objects, cache: SiteCache
) -> Deployment | None:
    """The latest one counts, in whatever order they were reported."""
    known = []
    if state.live and branch.has_commit(state.live.commit):
        known.append(
            Deployment(commit=state.live.commit, at=outline_of(state.live, objects).deployed or 0)
        )
    for report in reports:
        # A preview of another branch is not the site.
        if branch.tip_descends_from(report.commit):
            known.append(report)
        else:
            log.warning(
                "deployment ignored; it is not on the published branch", commit=report.commit
            )
            with suppress(RedisError):
                cache.note(not_on_branch=report.commit)
    return max(reversed(known), key=lambda deployment: deployment.at, default=None)


def undeployed(
    deliveries: list[Delivery], branch: Repository, listed: Repository | None
) -> list[Delivery]:
    """These must wait, since their commits have no rows yet to name a pusher in."""
    return [
        delivery
        for delivery in deliveries
        if branch.tip_descends_from(delivery.after)
        and not (listed and listed.tip_descends_from(delivery.after))
    ]
