"""A site's repository where it is now, as the publisher has followed it."""

from glasslog.config import Config, Site
from glasslog.forge import open_forge
from glasslog.repo.whereabouts import Whereabouts
from glasslog.store import open_store


def located(config: Config, name: str, site: Site) -> Site:
    """`config` and `site` must have the publisher's secrets."""
    if (forge := open_forge(site)) is None:
        return site
    whereabouts = Whereabouts(site, forge, open_store(config, name), keeps=False)
    whereabouts.check()
    return whereabouts.site
