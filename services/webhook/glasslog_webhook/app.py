"""The webhook service: takes forges' deliveries and agents' steps, and queues them."""

from flask import Flask

from glasslog.cache import connect
from glasslog.config import Config
from glasslog.web import check_redis, create_service
from glasslog_webhook.agent_routes import agent_routes
from glasslog_webhook.bodies import release_body
from glasslog_webhook.delivery_routes import delivery_routes
from glasslog_webhook.deployment_routes import deployment_routes


def create_app(config: Config) -> Flask:
    # Two tries must fit into the 5 s that Gitea waits.
    redis = connect(config, timeout=2)
    app = create_service(__name__, lambda: check_redis(redis))
    app.register_blueprint(delivery_routes(config, redis))
    app.register_blueprint(agent_routes(config, redis))
    app.register_blueprint(deployment_routes(config, redis))
    app.teardown_request(release_body)
    return app
