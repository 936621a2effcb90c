"""Readers that keep asking the edges, and note what they were told and when."""

import hashlib
import json
import time
from http.client import HTTPConnection, HTTPException
from typing import NamedTuple

from tests.chaos.fleet import HOSTS
from tests.chaos.traffic import PAGES, PLANTED

LISTING = "_changes"
_WHERE_A_SECRET_MIGHT_SHOW = (
    *("_activity", "_runs", "_runs/1", "_versions", "_versions/{version}", "_history"),
    *("_history/{version}", "_changes.atom", "_graph.json", "_ledger", "content/"),
    *("content/draft", "content/slip.txt", "_raw/content/draft.md", ".env"),
)


class Sight(NamedTuple):
    replica: str
    host: str
    path: str
    began: float
    ended: float
    status: int | None
    """None if the connection failed."""
    seen: object
    """A listing's version and newest commit, a page's git id, or None for a page that is absent."""
    leaked: bool = False


def look(fleet, replica, host, path):
    connection = HTTPConnection(fleet.edges[replica].removeprefix("http://"), timeout=60)
    began, status, body, seen = time.time(), None, b"", None
    try:
        connection.request("GET", f"/{path}", headers={"Host": host})
        answer = connection.getresponse()
        body, status = answer.read(), answer.status
    except (OSError, HTTPException):
        pass
    finally:
        connection.close()
    ended = time.time()
    if status == 200 and path == LISTING:
        listing = json.loads(body)
        seen = (listing["version"], next((row["commit"] for row in listing["changes"]), None))
    elif status == 200:
        seen = hashlib.sha1(b"blob %d\0%s" % (len(body), body)).hexdigest()
    return Sight(replica, host, path, began, ended, status, seen, PLANTED.encode() in body)


class Visitor:
    """Reads the feed, and then at once some pages, each from either replica."""

    def __init__(self, fleet, random):
        self._fleet, self._random = fleet, random
        self._version = 1
        self.sights = []

    def act(self):
        time.sleep(0.03)
        host, paths = self._random.choice(HOSTS), [LISTING, *self._random.sample(PAGES, 3)]
        if self._random.random() < 0.2:
            paths += [self._random.choice(_WHERE_A_SECRET_MIGHT_SHOW).format(version=self._version)]
        for path in paths:
            sight = look(self._fleet, self._random.choice(list(self._fleet.edges)), host, path)
            self.sights.append(sight)
            if path == LISTING and sight.seen:
                self._version = sight.seen[0]
