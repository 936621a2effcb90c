"""`/_changes` and `/_versions`."""

from flask import Blueprint, Response, g, jsonify
from werkzeug.exceptions import NotFound

from glasslog.changes import outline_of
from glasslog.ledger.entry import Entry
from glasslog.ledger.payloads import Version
from glasslog.objects import Json
from glasslog.reader import View
from glasslog_feed.api import newest_first, number_in_path

routes = Blueprint("history", __name__)


@routes.get("/_changes")
def changes() -> Response:
    view: View = g.view
    agent = g.activity.scene().status(view)
    return jsonify(changes=view.feed(), agent=agent, version=view.state.version)


@routes.get("/_versions")
def versions() -> Response:
    view: View = g.view
    numbers, cursor = newest_first(view.state.version)
    entries = view.ledger.versions(view.state, numbers)
    return jsonify(versions=[_summary(view, entry) for entry in entries], next=cursor)


@routes.get("/_versions/<anything:number>")
def version(number: str) -> Response:
    view: View = g.view
    if not 1 <= number_in_path(number) <= view.state.version:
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
