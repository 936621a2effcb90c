"""A commit's words, as they may be recorded."""

import re

from pygit2 import Commit

from glasslog.attribution import Claims, Identity, classify, tag_of
from glasslog.config import Site
from glasslog.models import Words
from glasslog.public_text import public_text

_MAX_TRAILERS = 10
_MAX_MESSAGE_BYTES = 2**20

_TRAILER = re.compile(r"^([A-Za-z][\w-]{0,63}):[ \t]*(.+(?:\n[ \t].+)*)", re.MULTILINE)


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
    return Words(
        msg=subject,
        author=author,
        tag=tag_of(subject) or ("work" if actor.kind == "agent" else None),
        actor=actor,
        pushed_by=public(pusher or "") or None,
        requested_by=trailers("requested-by"),
        limitations=trailers("limitation"),
    )


def claims_of(commit: Commit) -> Claims:
    def decode(raw: bytes) -> str:
        try:
            return raw.decode(commit.message_encoding or "utf-8", errors="replace")
        except (LookupError, ValueError):
            return raw.decode(errors="replace")

    message = decode(commit.raw_message[:_MAX_MESSAGE_BYTES]).replace("\r\n", "\n")
    subject, _, body = message.lstrip("\ufeff").strip().partition("\n")
    last_paragraph = body.rpartition("\n\n")[2]
    return Claims(
        author=Identity(decode(commit.author.raw_name), decode(commit.author.raw_email)),
        subject=subject,
        trailers=[
            (key.lower(), " ".join(value.split()))
            for key, value in _TRAILER.findall(last_paragraph)
        ],
    )
