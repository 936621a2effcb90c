"""`glasslog ledger resume`: the operator's word that an older store is now the history."""

from pathlib import Path

from redis import RedisError

from glasslog.cache import SiteCache, connect
from glasslog.config import for_role, load_config
from glasslog.errors import ConfigError, GlasslogError
from glasslog.ledger.chain import Ledger
from glasslog.store import open_store


def resume_site(site: str, config_file: Path | None) -> str:
    config = for_role(load_config(config_file), "feed")
    if site not in config.sites:
        raise ConfigError(f"There is no site {site!r}. The sites are: {', '.join(config.sites)}.")
    if not config.redis_url:
        raise ConfigError("Without `redis_url`, Redis ends with `glasslog serve`: restart that.")
    cache, ledger = SiteCache(connect(config), site), Ledger(open_store(config, site), site)
    try:
        if (seen := cache.head()) is None or ledger.holds(*seen):
            return f"The ledger of {site} is not behind. Nothing was changed."
        cache.forget_head()
    except RedisError as error:
        raise GlasslogError(f"Cannot reach Redis; check `redis_url`: {error}") from None
    return f"{site} goes on from entry {ledger.head().seq}. Redis had seen entry {seen.seq}."
