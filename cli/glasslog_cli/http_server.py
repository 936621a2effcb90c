"""gunicorn, serving a Flask app on a socket that is already open."""

from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication


class HttpServer(BaseApplication):
    def __init__(self, app: Flask, descriptor: int, graceful_seconds: int) -> None:
        self._app = app
        self._settings = {
            "bind": f"fd://{descriptor}",
            "worker_class": "gthread",
            "workers": 2,
            "threads": 16,
            "graceful_timeout": graceful_seconds,
            # The longest published path, with every byte percent-encoded, must fit.
            "limit_request_line": 8190,
            "control_socket_disable": True,
            "loglevel": "warning",
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._settings.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return self._app
