"""Runs one role in this process: for `glasslog run`, or as a child of `glasslog serve`."""

import os
import sys
from pathlib import Path

import structlog

from glasslog.config import Config, Role, for_role, load_config
from glasslog.errors import GlasslogError
from glasslog.observability import configure_logging
from glasslog_cli.http_server import HttpServer
from glasslog_cli.listening import PORT_OFFSETS, listen

log = structlog.get_logger()


def run_alone(role: Role, config_file: Path | None, bind: str, port: int | None) -> None:
    config = for_role(load_config(config_file), role)
    configure_logging(json=not sys.stderr.isatty())
    descriptor = -1
    if role in PORT_OFFSETS:
        port = port or 8080 + PORT_OFFSETS[role]
        descriptor = listen(role, bind, port).detach()
    log.info("starting", role=role, **({"bind": bind, "port": port} if descriptor >= 0 else {}))
    _run(role, config, descriptor, graceful_seconds=25)


def _run(role: str, config: Config, descriptor: int, graceful_seconds: int) -> None:
    # A role loads no other's code: the feed has no business with git.
    if role == "publisher":
        from glasslog_publisher import service as publisher

        publisher.run(config)
    elif role == "narrator":
        from glasslog_narrator import service as narrator

        narrator.Service(config).run()
    elif role == "webhook":
        from glasslog_webhook import app as webhook

        HttpServer(webhook.create_app(config), descriptor, graceful_seconds).run()
    else:
        from glasslog_feed import app as feed

        HttpServer(feed.create_app(config), descriptor, graceful_seconds).run()


def _run_as_child(role: str, descriptor: str) -> None:
    """The configuration comes on standard input, which keeps its secrets out of `ps`."""
    configure_logging(json=False)
    try:
        _run(role, Config.model_validate_json(sys.stdin.read()), int(descriptor), 2)
    except GlasslogError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(os.EX_CONFIG)


if __name__ == "__main__":
    _run_as_child(*sys.argv[1:])
