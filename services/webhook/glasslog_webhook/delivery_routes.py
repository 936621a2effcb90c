"""`POST /hooks/<site>`: check, record, enqueue, answer."""

import structlog
from flask import Blueprint, Response, jsonify, request
from redis import Redis, RedisError
from werkzeug.exceptions import (
    BadRequest,
    HTTPException,
    NotFound,
    ServiceUnavailable,
    Unauthorized,
)

from glasslog import metrics
from glasslog.cache import SiteCache
from glasslog.config import Config, Site
from glasslog.jobs import Jobs
from glasslog.models import Delivery
from glasslog_webhook.bodies import read_body
from glasslog_webhook.deliveries import BadSignatureError, MalformedError, read_delivery

MAX_DELIVERY_BYTES = 25 * 2**20
_REASONS: dict[int | None, str] = {400: "malformed", 401: "signature", 413: "size", 503: "redis"}

log = structlog.get_logger()


def delivery_routes(config: Config, redis: Redis) -> Blueprint:
    routes = Blueprint("deliveries", __name__)
    jobs = Jobs(redis)
    metrics.start_at_zero(metrics.DELIVERIES_REFUSED, config.sites, _REASONS.values())

    @routes.post("/hooks/<name>", strict_slashes=False)
    def receive(name: str) -> tuple[Response, int]:
        if name not in config.sites:
            raise NotFound("There is no such site. The address must end in /hooks/SITE.")
        try:
            delivery = _read_request(config.sites[name])
        except HTTPException as refusal:
            log.warning("delivery refused", site=name, reason=refusal.description)
            metrics.DELIVERIES_REFUSED.labels(name, _REASONS.get(refusal.code, "malformed")).inc()
            raise
        if delivery is None:
            return jsonify(result="ignored", detail="Not a push to the published branch."), 200
        try:
            SiteCache(redis, name).add_delivery(delivery)
            jobs.request_sync(name)
        except RedisError as error:
            log.error("delivery not queued", site=name, delivery=delivery.id, error=str(error))
            metrics.DELIVERIES_REFUSED.labels(name, _REASONS[503]).inc()
            raise ServiceUnavailable(
                "The delivery could not be queued in Redis. The next poll will publish the push."
            ) from None
        log.info("delivery queued", site=name, delivery=delivery.id)
        return jsonify(result="queued", delivery=delivery.id), 202

    return routes


def _read_request(site: Site) -> Delivery | None:
    body = read_body(
        MAX_DELIVERY_BYTES, "The delivery is over 25 MB. The next poll will do instead."
    )
    if not site.webhook_secret:
        raise Unauthorized("This site has no `webhook_secret`, so it refuses deliveries. Set one.")
    headers = {name.lower(): value for name, value in request.headers}
    try:
        return read_delivery(headers, body, site.webhook_secret.get_secret_value(), site.branch)
    except BadSignatureError as error:
        raise Unauthorized(str(error)) from None
    except MalformedError as error:
        raise BadRequest(str(error)) from None
