"""The ledger, byte for byte as it is stored."""

from flask import Blueprint, Response, g, jsonify
from werkzeug.exceptions import NotFound

from glasslog.reader import View
from glasslog_feed.api import number_argument

ENTRIES_PER_PAGE = 1000

routes = Blueprint("ledger", __name__)


@routes.get("/_ledger")
def entries() -> Response:
    view: View = g.view
    after = number_argument("after", 0)
    last = min(after + ENTRIES_PER_PAGE, view.state.seq)
    # A damaged entry is served, and a missing one left out: judging them is the verifier's job.
    stored = filter(None, view.store.each(view.ledger.raw, range(after + 1, last + 1)))
    response = Response(b"".join(raw + b"\n" for raw in stored), mimetype="application/x-ndjson")
    if last < view.state.seq:
        response.headers["Link"] = f'</_ledger?after={last}>; rel="next"'
    return response


@routes.get("/_ledger/head")
def head() -> Response:
    view: View = g.view
    if (raw := view.ledger.raw(view.state.seq)) is None:
        raise NotFound("The ledger is empty: nothing has been published yet.")
    return Response(raw + b"\n", mimetype="application/json")


@routes.get("/_ledger/keys")
def keys() -> Response:
    view: View = g.view
    return jsonify(keys=[key.model_dump(exclude={"version"}) for key in view.state.keys])
