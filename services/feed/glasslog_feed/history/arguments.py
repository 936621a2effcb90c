"""What a request for history asks for."""

import re
from urllib.parse import unquote, urlsplit

from flask import g, request
from werkzeug.exceptions import BadRequest, NotFound

from glasslog.reader import View
from glasslog.versions import Edition
from glasslog_feed.api import number_in_path
from glasslog_feed.history.timeline import Place, Query


def edition_named(number: str) -> Edition:
    view: View = g.view
    if not 1 <= number_in_path(number) <= view.state.version:
        raise NotFound("There is no such version.")
    return Edition(view, int(number))


def timeline_query() -> Query:
    actor, tag, path, cursor = (
        request.args.get(name) or None for name in ("actor", "tag", "path", "cursor")
    )
    if cursor and not re.fullmatch(r"[0-9]{1,16}\.[0-9]{1,16}", cursor):
        raise BadRequest("`cursor` must be the `next` of an earlier answer.")
    version, _, position = (cursor or "").partition(".")
    start = Place(int(version), int(position)) if cursor else None
    return Query(start, path and _source_of(path), actor, tag)


def _source_of(path: str) -> str:
    """A live page may be named by its address as well as by its path in the repository."""
    view: View = g.view
    if view.manifest.file(path):
        return path
    address = path.strip()
    if re.match(r"https?://[\w.:-]+(/|$)|/(?!/)", address):
        address = unquote(urlsplit(address).path)
    found = view.space.resolve(address.strip("/"))
    return found.source if found else path.strip().strip("/") or "/"
