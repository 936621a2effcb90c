"""Every commit of the branch as a card, a page at a time."""

import re
from collections.abc import Iterator
from itertools import islice
from threading import Lock
from typing import Literal

from cachetools import LRUCache, cached
from pydantic import Field
from werkzeug.exceptions import BadRequest

from glasslog.attribution import Claims, classify
from glasslog.models import Actor, Model
from glasslog.public_text import printable
from glasslog.reader import View
from glasslog.records import Records
from glasslog.repo.claims import claims_of
from glasslog.repo.clone import DamagedCloneError
from glasslog.repo.repository import Repository
from glasslog_console.branch import Branch
from glasslog_console.categories import Categories
from glasslog_console.file_diffs import ChangedField, FileRow, changes_of, one_field, row_of

PAGE_LENGTH = 30
# How far one request looks for commits of a category.
_MOST_EXAMINED = 1_000
_FILES_ON_A_CARD = 5
_PULL_REQUEST = re.compile(r"^Merge pull request |\(#\d+\)$")

Source = Literal["push", "pull request merge", "glasslog commit", "rollback"]


class Card(Model):
    commit: str
    ts: int
    subject: str
    author: str
    actor: Actor
    source: Source
    version: int | None = Field(description="The first that listed it.")
    run: str | None
    reverts: str | None
    restores: int | None
    withdrawn: bool
    url: str | None
    categories: list[str]
    files: list[FileRow]
    files_changed: int
    field: ChangedField | None = Field(description="If this one field is all that changed.")


class ChangesQuery(Model):
    cursor: str | None = Field(default=None, pattern=r"^[0-9a-f]{40}\.[0-9]{1,9}$")
    category: str | None = None


class ChangesPage(Model):
    changes: list[Card]
    next: str | None
    categories: list[str]
    stale: str | None = Field(description="Why newer commits may be missing.")


class _Log:
    """Remembers how far it has walked, so that a page costs the same however deep it lies."""

    def __init__(self, repository: Repository) -> None:
        self._rest = repository.walk()
        self._commits: list[str] = []
        self._lock = Lock()

    def part(self, start: int, length: int) -> list[str]:
        with self._lock:
            self._commits += islice(self._rest, max(start + length - len(self._commits), 0))
            return self._commits[start : start + length]


@cached(LRUCache(4), lock=Lock())
def _log_from(branch: Branch, tip: str) -> _Log:
    return _Log(branch.at(tip))


def changes_page(view: View, branch: Branch, query: ChangesQuery) -> ChangesPage:
    categories = Categories(view.site)
    if query.category not in (None, *categories.names):
        raise BadRequest(f"`category` must be one of: {', '.join(categories.names)}.")
    cards: list[Card] = []
    cursor = None
    if start := _start(branch, query.cursor):
        repository, position = start
        log = _log_from(branch, repository.tip)
        for commit in log.part(position, _MOST_EXAMINED if query.category else PAGE_LENGTH):
            position += 1
            if not query.category or query.category in _categories_of(
                repository, commit, categories
            ):
                cards.append(card_of(view, repository, commit, categories))
            if len(cards) == PAGE_LENGTH:
                break
        cursor = f"{repository.tip}.{position}" if log.part(position, 1) else None
    return ChangesPage(
        changes=cards, next=cursor, categories=categories.names, stale=branch.problem
    )


def _start(branch: Branch, cursor: str | None) -> tuple[Repository, int] | None:
    """A cursor names the tip that its list began with, so later pushes shift nothing."""
    if cursor is None:
        newest = branch.newest()
        return (newest, 0) if newest else None
    tip, _, position = cursor.partition(".")
    for _ in range(2):
        try:
            return branch.at(tip), int(position)
        except DamagedCloneError:
            # Another replica may have given it.
            branch.newest()
    raise BadRequest("`cursor` must be the `next` of an earlier answer.")


def _categories_of(repository: Repository, commit: str, categories: Categories) -> Iterator[str]:
    return (categories.of(change.name) for change in changes_of(repository, commit))


def card_of(view: View, repository: Repository, commit: str, categories: Categories) -> Card:
    claims, changes = claims_of(repository.commit(commit)), changes_of(repository, commit)
    row, words = Records(view.objects, view.state.records).row(commit), view.changes.words(commit)

    def trailer(key: str, form: str) -> str | None:
        value = claims.trailer(f"glasslog-{key}") or ""
        return value if re.fullmatch(form, value) else None

    actor = classify(claims, words.pushed_by if words else None, view.site.agents)
    reverts, restores = trailer("reverts", "[0-9a-f]{40}"), trailer("restores", "[0-9]{1,16}")
    return Card(
        commit=commit,
        ts=repository.commit(commit).commit_time,
        subject=printable(claims.subject[:1000]),
        author=printable(claims.author.name[:200]),
        actor=actor.model_copy(update={"name": printable(actor.name[:200])}),
        source="rollback" if reverts or restores else _source(claims),
        version=row.version if row else None,
        run=trailer("run", "[0-9]{1,16}"),
        reverts=reverts,
        restores=int(restores) if restores else None,
        withdrawn=commit in view.state.withdrawn_commits,
        url=view.site.web_url and f"{view.site.web_url}/commit/{commit}",
        categories=sorted({categories.of(change.name) for change in changes}),
        files=list(map(row_of, changes[:_FILES_ON_A_CARD])),
        files_changed=len(changes),
        field=one_field(repository, changes[0]) if len(changes) == 1 else None,
    )


def _source(claims: Claims) -> Source:
    if _PULL_REQUEST.search(claims.subject) or claims.trailer("reviewed-on"):
        return "pull request merge"
    by_command = claims.trailer("glasslog-run") or claims.author.email == "agent@glasslog.invalid"
    return "glasslog commit" if by_command else "push"
