"""Where a repository is, taken apart."""

import re
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import unquote, urlsplit

# git's short form for SSH, `user@host:path`, has no slash before its colon.
_SHORT_SSH = re.compile(r"(?:[^@/:]+@)?(?P<host>[^@/:]+):(?!//|:)(?P<path>.+)")


@dataclass(frozen=True)
class RepoAddress:
    transport: Literal["http", "ssh", "local"]
    url: str
    """What git is given. Never holds HTTP credentials, since arguments show in `ps`."""
    host: str | None = None
    web_url: str | None = None
    """The repository's page on its forge, where the address tells."""
    login: tuple[str, str] | None = field(default=None, repr=False)


def parse_address(repo: str) -> RepoAddress:
    if not repo.strip() or repo.startswith("-") or not repo.isprintable():
        raise ValueError("must be an https or ssh address, or a local path")
    if short := _SHORT_SSH.fullmatch(repo):
        host = short["host"].lower()
        return RepoAddress("ssh", repo, host, _web_url(f"https://{host}", short["path"]))
    if "://" not in repo and "::" not in repo:
        return RepoAddress("local", repo)

    parts = urlsplit(repo)
    if parts.scheme == "file":
        return RepoAddress("local", unquote(parts.path))
    if parts.scheme not in ("http", "https", "ssh") or not parts.hostname:
        raise ValueError("must be an https or ssh address, or a local path")
    try:
        port = parts.port
    except ValueError:
        # The original message would repeat the "port", which may be part of a password.
        raise ValueError("has a port that is not a number; a credential goes in `token`") from None
    if parts.scheme == "ssh":
        # An unusual SSH port says nothing about where the forge's web pages are.
        web_url = _web_url(f"https://{parts.hostname}", parts.path) if port in (None, 22) else None
        return RepoAddress("ssh", repo, parts.hostname, web_url)

    origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    login = (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
    web_url = _web_url(origin, parts.path)
    return RepoAddress("http", origin + parts.path, parts.hostname, web_url, login)


def _web_url(origin: str, path: str) -> str:
    return f"{origin}/{path.strip('/').removesuffix('.git')}"
