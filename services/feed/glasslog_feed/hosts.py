"""From a request's Host to a site."""

from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from glasslog.config import Config


class Hosts:
    def __init__(self, config: Config) -> None:
        self._names = config.sites.keys()
        self._registered = {host: n for n, site in config.sites.items() for host in site.hosts}

    def site_for(self, header: str) -> str | None:
        host = host_name(header)
        if host in self._registered:
            return self._registered[host]
        if (label := host.partition(".")[0]) in self._names:
            return label
        if len(self._names) == 1 and _is_loopback(host):
            return next(iter(self._names))
        return None


@lru_cache(maxsize=1024)
def host_name(header: str) -> str:
    try:
        return (urlsplit(f"//{header}").hostname or "").removesuffix(".")
    except ValueError:
        return ""


@lru_cache(maxsize=1024)
def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
