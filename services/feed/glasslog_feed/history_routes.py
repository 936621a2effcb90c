"""`/_changes` and `/_versions`."""

from flask import Blueprint, Response, g, jsonify
from werkzeug.exceptions import NotFound

from glasslog.changes import outline_of
from glasslog.config import Site
from glasslog.ledger.entry import Entry
from glasslog.ledger.payloads import Version
from glasslog.objects import Json
from glasslog.reader import View
from glasslog_feed.api import number_argument

VERSIONS_PER_PAGE = 50

routes = Blueprint("history", __name__)


@routes.get("/_changes")
def changes() -> Response:
    view: View = g.view
    return jsonify(changes=view.feed(), agent=_agent_status(view.site), version=view.state.version)


@routes.get("/_versions")
def versions() -> Response:
    view: View = g.view
    newest = min(number_argument("cursor", view.state.version), view.state.version)
    older = max(newest - VERSIONS_PER_PAGE, 0)
    entries = view.ledger.versions(view.state, range(newest, older, -1))
    return jsonify(
        versions=[_summary(view, entry) for entry in entries], next=str(older) if older else None
    )


@routes.get("/_versions/<anything:number>")
def version(number: str) -> Response:
    view: View = g.view
    if not (number.isdecimal() and len(number) < 16 and 1 <= int(number) <= view.state.version):
        raise NotFound("There is no such version.")
    (entry,) = view.ledger.versions(view.state, [int(number)])
    added = outline_of(Version.model_validate(entry.payload), view.objects).added
    return jsonify(_summary(view, entry) | {"commits": [view.changes.of(c) for c in added]})


def _summary(view: View, entry: Entry) -> Json:
    made = Version.model_validate(entry.payload)
    return {
        "number": made.version,
        "commit": made.commit,
        "message": view.changes.of(made.commit)["msg"],
        "ts": entry.ts,
        "rewrote": made.rewrote,
    }


def _agent_status(site: Site) -> Json | None:
    """No service takes agents' reports, so a configured agent is one that has never reported."""
    if not site.agents:
        return None
    return {
        "agent": next(iter(site.agents)),
        "active": False,
        "running": False,
        "last_run": None,
        "next_run": None,
        "interval_ms": None,
    }
