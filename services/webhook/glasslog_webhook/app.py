"""The webhook service: takes forges' deliveries and agents' steps, and queues them."""

from flask import Flask
from redis import RedisError
from werkzeug.exceptions import ServiceUnavailable

from glasslog.cache import connect
from glasslog.config import Config
from glasslog.web import create_service
from glasslog_webhook.agent_routes import agent_routes
from glasslog_webhook.delivery_routes import delivery_routes


def create_app(config: Config) -> Flask:
    # Two tries must fit into the 5 s that Gitea waits.
    redis = connect(config, timeout=2)

    def check_ready() -> None:
        try:
            redis.ping()
        except RedisError:
            raise ServiceUnavailable("Redis cannot be reached.") from None

    app = create_service(__name__, check_ready)
    app.register_blueprint(delivery_routes(config, redis))
    app.register_blueprint(agent_routes(config, redis))
    return app
