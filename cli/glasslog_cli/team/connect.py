"""`glasslog connect` and `disconnect`."""

import os
import secrets
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click

from glasslog.config import Config, Site, for_role, load_config
from glasslog.config.loading import validate
from glasslog.errors import ConfigError
from glasslog.forge import open_forge
from glasslog_cli.listening import PORT_OFFSETS
from glasslog_cli.single_repo import Found, claim_name, find_site, secret_file
from glasslog_cli.team import config_file
from glasslog_cli.team.arrival import Arrival
from glasslog_cli.team.forge_kind import detect_forge
from glasslog_publisher.remote import Remote


@dataclass(frozen=True)
class Request:
    repo: str
    url: str
    config_file: Path
    settings: dict[str, Any]
    """Those of the site's settings that the command line gives."""
    token: str | None
    keep_secret: bool
    bind: str
    port: int | None
    wait: float


def connect(request: Request) -> None:
    file = request.config_file
    found = find_site(request.repo, file, missing_ok=True)
    if found.site.address.transport == "local":
        raise ConfigError("A local path has no forge to connect. Run `glasslog serve` on it.")
    settings = {key: value for key, value in request.settings.items() if value}
    site, token = _with_access(found.site, settings, request, file)
    forge = open_forge(site)
    assert forge
    facts = forge.facts()
    has_commits = bool(Remote(site, forge).refs())
    hooks = forge.hooks()
    click.echo(f"{facts.name} is {'private' if facts.private else 'public'}, and can be read.")

    name = claim_name(found)
    hook_url = f"{request.url.removesuffix(f'/hooks/{name}')}/hooks/{name}"
    settings |= _defaults(found.config, site, request.url) | {"webhook_url": hook_url}
    if not found.is_declared or site.address.login:
        settings = {"repo": site.address.url} | settings
    if "token_file" in settings:
        settings["token"] = None
    settings |= _secret_files(found, name, site.site_url, token)
    kept = _kept_secret(found.site, name, request)
    place = found.site.webhook_secret_file or secret_file(found.config, name, "webhook")
    secret = kept or secrets.token_hex(32)
    if not kept:
        settings |= {"webhook_secret": None, "webhook_secret_file": place}

    # The hook first: should the forge refuse, the secret that it has must stay in use here.
    is_told_of_deployments = site.site_url and site.forge_kind == "github"
    hook = forge.set_hook(
        hook_url, secret, ["push", *["deployment_status"] * bool(is_told_of_deployments)]
    )
    if not kept:
        config_file.write_secret(place, secret)
    config_file.update_site(file, name, settings)
    for moved in hooks:
        if moved.url == found.site.webhook_url != hook_url:
            forge.remove_hook(moved)
    click.echo(f"Wrote the site {name} to {file}, and set its webhook to {hook_url}.")

    port = request.port or _port_of(request.url)
    if has_commits or site.forge_kind == "github":
        arrival = Arrival(site, name, secret, request.bind, port + PORT_OFFSETS["webhook"])
        is_running = arrival.confirm(forge, hook, request.wait)
        click.echo("A test delivery arrived.")
    else:
        is_running = False
        click.echo(
            "The repository is empty, so Gitea cannot test it. Push, then run `glasslog doctor`."
        )
    if not is_running:
        options = f" --config {file}" * (file != Path("glasslog.toml")) + f" --port {port}" * (
            port != 8080
        )
        click.echo(
            f"See what would be public with `glasslog plan`. Start with `glasslog serve{options}`."
        )


def disconnect(site_or_repo: str, file: Path) -> None:
    config = load_config(file)
    names = [
        name
        for name, site in config.sites.items()
        if site_or_repo in (name, site.repo, site.web_url)
    ]
    if not names:
        raise ConfigError(f"There is no such site. The sites are: {', '.join(config.sites)}.")
    for name in names:
        site = for_role(
            config.model_copy(update={"sites": {name: config.sites[name]}}), "publisher"
        ).sites[name]
        if not site.webhook_url or (forge := open_forge(site)) is None:
            click.echo(f"{name} has no webhook that `glasslog connect` made.")
            continue
        for hook in forge.hooks():
            if hook.url == site.webhook_url:
                forge.remove_hook(hook)
        config_file.update_site(file, name, {"webhook_url": None})
        click.echo(
            f"Removed the webhook of {name}. It is still polled, until you take it out of {file}."
        )


def _with_access(
    site: Site, settings: dict[str, Any], request: Request, file: Path
) -> tuple[Site, str | None]:
    """The site with its forge known and its credential read, and the token if that is a new one."""
    given = {
        key: value.absolute() if isinstance(value, Path) else value
        for key, value in settings.items()
    }
    table = site.model_dump(mode="json", exclude_none=True) | given
    if not site.forge_kind and "forge" not in settings:
        table["forge"] = settings["forge"] = detect_forge(
            _checked(table | {"app_key_file": None}, file)
        )
    token = (
        None
        if "token_file" in settings
        else request.token or (site.password if site.address.login else None)
    )
    if "token_file" in settings or token:
        table |= {"token": token, "token_file": given.get("token_file")}
    elif not {"token", "token_file", "app_key", "app_key_file"} & table.keys():
        if not sys.stdin.isatty():
            raise ConfigError(
                "Give a token that may manage the repository's webhooks: with --token-file, or in "
                "GLASSLOG_FORGE_TOKEN."
            )
        token = table["token"] = click.prompt(
            "A token that may manage its webhooks", hide_input=True
        )
    config = Config(sites={"site": _checked(table | {"webhook_url": request.url}, file)})
    ready = for_role(config, "publisher").sites["site"]
    if not ready.web_url:
        raise ConfigError(
            "The address does not tell where the forge's web pages are. Add --forge-url."
        )
    return ready, token or None


def _checked(table: dict[str, Any], file: Path) -> Site:
    return validate({"sites": {"site": table}}, file).sites["site"]


def _defaults(config: Config, site: Site, url: str) -> dict[str, Any]:
    """A plain host name is taken to be the site's too. With a port, it is the webhook's alone."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    is_taken = any(host in other.hosts for other in config.sites.values())
    if site.hosts or is_taken or parts.port or parts.scheme != "https" or not host[-1:].isalpha():
        return {}
    return {"hosts": [host]}


def _secret_files(
    found: Found, name: str, site_url: str | None, token: str | None
) -> dict[str, Any]:
    config, site = found.config, found.site
    settings: dict[str, Any] = {}
    if token:
        config_file.write_secret(file := secret_file(config, name, "token"), token.strip())
        settings |= {"token": None, "token_file": file}
    if site_url and not (site.deploy_token or site.deploy_token_file):
        config_file.write_secret(file := secret_file(config, name, "deploy"), secrets.token_hex(32))
        settings["deploy_token_file"] = file
        click.echo(f"The token for `glasslog deployed` is in {file}.")
    return settings


def _kept_secret(site: Site, name: str, request: Request) -> str | None:
    # A variable overrides the file, so a fresh secret there would never be used.
    variable = f"GLASSLOG_SITES__{name.replace('-', '_')}__WEBHOOK_SECRET".upper()
    if not request.keep_secret and not os.environ.get(variable):
        return None
    if secret := site.current_webhook_secret():
        return secret
    raise ConfigError(f"There is no secret to keep. Set it in {variable}.")


def _port_of(url: str) -> int:
    """The port to give `glasslog serve`, so that its webhook service is where the URL says."""
    parts = urlsplit(url)
    is_direct = parts.hostname in ("127.0.0.1", "localhost") and parts.port
    return parts.port - PORT_OFFSETS["webhook"] if is_direct and parts.port else 8080
