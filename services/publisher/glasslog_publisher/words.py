"""A commit's words, as they may be recorded."""

import re

from pygit2 import Commit

from glasslog.attribution import classify, tag_of
from glasslog.config import Site
from glasslog.models import Words
from glasslog.public_text import public_text
from glasslog.repo.claims import claims_of

_MAX_TRAILERS = 10


def words_of(commit: Commit, pusher: str | None, site: Site) -> Words:
    claims = claims_of(commit)
    actor = classify(claims, pusher, site.agents)

    def public(text: str) -> str:
        return public_text(text, site.hosts)

    def trailers(wanted: str) -> list[str]:
        values = [value for key, value in claims.trailers if key == wanted][:_MAX_TRAILERS]
        return list(filter(None, map(public, values)))

    author, subject = public(claims.author.name), public(claims.subject)
    if actor.kind in ("human", "system"):
        actor = actor.model_copy(update={"name": author})
    run = claims.trailer("glasslog-run") or ""
    is_own = actor.kind == "agent" and actor.name in site.agents
    return Words(
        msg=subject,
        author=author,
        tag=tag_of(subject) or ("work" if actor.kind == "agent" else None),
        actor=actor,
        pushed_by=public(pusher or "") or None,
        requested_by=trailers("requested-by"),
        limitations=trailers("limitation"),
        run=int(run) if is_own and re.fullmatch("[0-9]{1,15}", run) else None,
    )
