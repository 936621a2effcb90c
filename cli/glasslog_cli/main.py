"""The command line. Each command imports its own parts, so that `--help` is quick."""

import os
from pathlib import Path
from typing import Any

import click

from glasslog.errors import GlasslogError
from glasslog_cli.agent import commands as agent_commands

DEFAULT_CONFIG = Path("glasslog.toml")

config_option = click.option(
    "--config",
    "config_file",
    type=click.Path(path_type=Path),
    envvar="GLASSLOG_CONFIG",
    help=f"The configuration file.  [default: {DEFAULT_CONFIG}, if it exists]",
)
bind_option = click.option(
    "--bind", default="127.0.0.1", show_default=True, help="The address to listen on."
)
ports_option = click.option(
    "--port",
    type=click.IntRange(1, 65533),
    default=8080,
    show_default=True,
    help="The site's port. Webhooks arrive on the next one.",
)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (GlasslogError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands)
@click.version_option(package_name="glasslog")
def main() -> None:
    """Turn a GitHub or Gitea repository into a live site that tells its own history."""


@main.command()
@click.argument("repo", required=False)
@config_option
@ports_option
@bind_option
def serve(repo: str | None, config_file: Path | None, port: int, bind: str) -> None:
    """Run every role on this machine.

    REPO is an https or ssh address, or a local path. Without it, the configuration's sites are
    served.
    """
    from glasslog_cli.serve import serve

    if repo and not config_file and DEFAULT_CONFIG.exists():
        # Ignoring it could publish what it excludes; obeying it could be obeying the repository.
        raise click.UsageError(
            f"There is a {DEFAULT_CONFIG} here. Leave out REPO to serve its sites, or add "
            f"`--config {DEFAULT_CONFIG}` to use its settings for REPO."
        )
    if not repo and not (config_file := _or_default(config_file)) and not _sites_in_environment():
        raise click.UsageError(
            f"Name a repository, write a {DEFAULT_CONFIG}, or try `glasslog demo`."
        )
    serve(repo, config_file, bind, port)


@main.command()
@click.argument("role", type=click.Choice(["webhook", "publisher", "narrator", "feed"]))
@config_option
@click.option(
    "--port", type=click.IntRange(1, 65535), help="[default: 8080 for feed, 8081 for webhook]"
)
@bind_option
@click.option(
    "--metrics-port",
    type=click.IntRange(1, 65535),
    help="Serve /metrics and the health routes on this port. Keep it private.",
)
@click.option("--metrics-bind", help="The address for that port.  [default: as --bind]")
def run(
    role: Any,
    config_file: Path | None,
    port: int | None,
    bind: str,
    metrics_port: int | None,
    metrics_bind: str | None,
) -> None:
    """Run one role. Needs `redis_url`."""
    from glasslog_cli.roles import run_alone

    metrics = (metrics_bind or bind, metrics_port) if metrics_port else None
    run_alone(role, _or_default(config_file), bind, port, metrics)


@main.command()
@ports_option
@bind_option
def demo(port: int, bind: str) -> None:
    """Serve a sample repository that scripted agents keep changing."""
    from glasslog_cli.demo import run_demo

    run_demo(bind, port)


main.add_command(agent_commands.hook)
main.add_command(agent_commands.tail)
main.add_command(agent_commands.commit)


@main.command("create-secrets", hidden=True)
@click.argument("wanted", nargs=-1)
@click.option("--account", type=click.Path(path_type=Path), required=True)
def create_secrets(wanted: tuple[str, ...], account: Path) -> None:
    """For the Helm chart: create each Kubernetes Secret NAME/KEY that does not exist."""
    from glasslog_cli.cluster_secrets import create_missing

    create_missing(wanted, account)


@main.group()
def ledger() -> None:
    """Look after a site's signed history."""


@ledger.command()
@click.argument("site")
@config_option
def resume(site: str, config_file: Path | None) -> None:
    """Let SITE publish again from a restored, older store.

    The history forks: whoever kept a later entry will see that it is gone.
    """
    from glasslog_cli.resume import resume_site

    click.echo(resume_site(site, _or_default(config_file)))


def _or_default(config_file: Path | None) -> Path | None:
    return config_file or (DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None)


def _sites_in_environment() -> bool:
    return any(name.upper().startswith("GLASSLOG_SITES") for name in os.environ)
