"""`POST /hooks/<site>`: check, record, enqueue, answer."""

import hmac
import time
from contextlib import suppress

import structlog
from flask import Blueprint, Response, jsonify, request
from redis import Redis, RedisError
from werkzeug.exceptions import (
    BadRequest,
    HTTPException,
    NotFound,
    RequestEntityTooLarge,
    ServiceUnavailable,
    Unauthorized,
)

from glasslog import metrics
from glasslog.cache import SiteCache
from glasslog.config import Config, Site
from glasslog.errors import LimitError
from glasslog.jobs import Jobs
from glasslog.models import Delivery, Deployment
from glasslog.web import bearer_token
from glasslog_webhook.bodies import read_body
from glasslog_webhook.deliveries import (
    BadSignatureError,
    MalformedError,
    read_delivery,
    standing_token,
)
from glasslog_webhook.intake import Intake

MAX_DELIVERY_BYTES = 25 * 2**20
_REASONS: dict[int | None, str] = {400: "malformed", 401: "signature", 413: "size", 503: "redis"}

log = structlog.get_logger()


def delivery_routes(config: Config, redis: Redis) -> Blueprint:
    routes = Blueprint("deliveries", __name__)
    jobs = Jobs(redis)
    intakes = {name: Intake(redis, name) for name in config.sites}
    metrics.start_at_zero(metrics.DELIVERIES_REFUSED, config.sites, _REASONS.values())

    def site_named(name: str) -> Site:
        if name not in config.sites:
            raise NotFound("There is no such site. The address must end in /hooks/SITE.")
        return config.sites[name]

    @routes.post("/hooks/<name>", strict_slashes=False)
    def receive(name: str) -> tuple[Response, int]:
        site, cache = site_named(name), SiteCache(redis, name)
        try:
            event = _read_request(site)
        except HTTPException as refusal:
            log.warning("delivery refused", site=name, reason=refusal.description)
            metrics.DELIVERIES_REFUSED.labels(name, _REASONS.get(refusal.code, "malformed")).inc()
            with suppress(RedisError):
                cache.note(refused_at=time.time(), refusal=refusal.description)
            raise
        if event is None:
            with suppress(RedisError):
                cache.note(heard_at=time.time())
            return jsonify(result="ignored", detail="Not a push to the published branch."), 200
        about = (
            {"delivery": event.id} if isinstance(event, Delivery) else {"deployed": event.commit}
        )
        try:
            if isinstance(event, Delivery):
                intakes[name].add(event)
            else:
                cache.add_deployment(event)
                cache.note(heard_at=time.time())
                jobs.request_sync(name)
        except RedisError as error:
            log.error("delivery not queued", site=name, **about, error=str(error))
            metrics.DELIVERIES_REFUSED.labels(name, _REASONS[503]).inc()
            raise ServiceUnavailable(
                "The delivery could not be queued in Redis. The next poll will publish the push."
            ) from None
        log.info("delivery queued", site=name, **about)
        return jsonify(result="queued", **about), 202

    @routes.get("/hooks/<name>", strict_slashes=False)
    def standing(name: str) -> Response:
        """For `glasslog connect` and `doctor`."""
        if not hmac.compare_digest(
            bearer_token().encode(), standing_token(_secret(site_named(name))).encode()
        ):
            raise Unauthorized(
                "Forges POST here. To ask how the site stands, run `glasslog doctor`."
            )
        try:
            cache = SiteCache(redis, name)
            return jsonify(
                cache.standing()
                | {"now": time.time(), "listed": next(iter(cache.listed_commits()), None)}
            )
        except RedisError:
            raise ServiceUnavailable("Redis cannot be reached.") from None

    return routes


def _secret(site: Site) -> str:
    with suppress(OSError, UnicodeError):
        if secret := site.current_webhook_secret():
            return secret
    raise Unauthorized("This site has no `webhook_secret`, so it refuses deliveries. Set one.")


def _read_request(site: Site) -> Delivery | Deployment | None:
    body = read_body(
        MAX_DELIVERY_BYTES, "The delivery is over 25 MB. The next poll will do instead."
    )
    headers = {name.lower(): value for name, value in request.headers}
    try:
        return read_delivery(
            headers, body, _secret(site), site.branch, site.site_url and site.environment
        )
    except BadSignatureError as error:
        raise Unauthorized(str(error)) from None
    except MalformedError as error:
        raise BadRequest(str(error)) from None
    except LimitError as error:
        raise RequestEntityTooLarge(str(error)) from None
