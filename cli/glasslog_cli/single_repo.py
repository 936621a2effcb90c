"""The configuration that `glasslog serve REPO` stands for."""

import re
import secrets
from pathlib import Path
from typing import Any

from glasslog.config import Config, load_config
from glasslog.config.address import RepoAddress, parse_address
from glasslog.errors import ConfigError
from glasslog.private_files import create_secret_file, make_private_folder

_LOCAL_POLL_SECONDS = 1


def config_for_repo(repo: str, config_file: Path | None) -> Config:
    try:
        address = parse_address(repo)
    except ValueError as error:
        raise ConfigError(f"REPO {error}.") from None
    if address.transport == "local":
        path = Path(address.url).expanduser().resolve()
        if not ((path / ".git").exists() or (path / "HEAD").is_file()):
            raise ConfigError(
                f"{path} is not a git repository. Name a repository's top folder, or its whole "
                "address, such as https://github.com/acme/site."
            )
        address = parse_address(repo := str(path))
    name = site_name(address)
    config = load_config(config_file, {"sites": {name: {"repo": repo}}})

    site = config.sites[name]
    defaults: dict[str, Any] = {}
    if address.transport == "local" and "poll_seconds" not in site.model_fields_set:
        # No forge announces a local commit, and looking costs next to nothing.
        defaults["poll_seconds"] = _LOCAL_POLL_SECONDS
    if not (site.webhook_secret or site.webhook_secret_file):
        make_private_folder(config.data_dir)
        file = defaults["webhook_secret_file"] = config.data_dir / "secrets" / f"{name}.webhook"
        create_secret_file(file, f"{secrets.token_hex(32)}\n".encode())
    sites = config.sites | {name: site.model_copy(update=defaults)}
    return config.model_copy(update={"sites": sites})


def site_name(address: RepoAddress) -> str:
    last = re.split(r"[/:]", re.sub(r"/?(\.git)?/*$", "", address.url))[-1]
    return re.sub(r"[^a-z0-9]+", "-", last.lower())[:63].strip("-") or "site"
