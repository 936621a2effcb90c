"""A commit's public words: its own, less any that is an address, a host or a credential."""

import re
from collections.abc import Collection

from pygit2 import Commit

from glasslog.attribution import Claims, Identity, classify, tag_of
from glasslog.config import Site
from glasslog.models import Words

MAX_CHARS = 300
_MAX_TRAILERS = 10
_MAX_MESSAGE_BYTES = 2**20

# Only endings that are seldom a file's: `.md`, `.py` and `.sh` are countries too.
_DOMAINS = (
    "com|net|org|edu|gov|io|ai|co|dev|app|cloud|biz|xyz|tech|eu|uk|us|de|fr|nl|ch|jp|cn|ru|ca|au"
    "|internal|intranet|corp|lan|local|localdomain|svc|test|example|invalid"
)
_PRIVATE_WORD = re.compile(
    rf"""
    ://                                          # a URL
    | [\w+]@(?!v?\d+(\.[\dx]+)*(?![\w.]*[a-z]))\w  # an address, but not `package@1.2`
    | \w\.({_DOMAINS})(?![\w-]|\.\w)             # a host
    | \w\.[a-z]{{2,}}:(\d+/|[~/a-z])              # host:path
    | (?<![\w.])\d{{1,3}}(\.\d{{1,3}}){{3}}(?!\.?\d)   # an IPv4 address
    | [:/][^/]*\.git\b                           # a clone address
    | (passw(or)?d|secret|token|key)=.
    | \b(gh[pousr]_|github_pat_|glpat-|sk[-_]|xox[a-z]-|(?-i:AKIA|AIza|eyJ))[\w-]{{12}}
    """,
    re.IGNORECASE | re.VERBOSE,
)
# `git pull` names where it pulled from, which may be a bare path or an SSH alias.
_PULLED_FROM = re.compile(
    r"""(?<=')\ of\ .+?(?=\ into\ \S+$|"*$) | (?<=Merge)\ (\.{0,2}/|~|\S+:)[^\s"]+""", re.VERBOSE
)
# These could make one text read as another.
_INVISIBLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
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
        except (LookupError, UnicodeError):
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


def public_text(text: str, own_hosts: Collection[str] = ()) -> str:
    """Judges whole words and cuts last, so that no part of a private word is left."""
    text = _INVISIBLE.sub("", text)
    if len(text) > 4 * MAX_CHARS:
        text = text[: 4 * MAX_CHARS].rpartition(" ")[0]
    if "Merge " in text:
        text = _PULLED_FROM.sub("", text)
    kept = (
        spaced
        for spaced, word in re.findall(r"(\s*(\S+))", text)
        if word.lower().strip(".,:;()'\"") in own_hosts or not _PRIVATE_WORD.search(word)
    )
    text = "".join(kept).strip()
    return text if len(text) <= MAX_CHARS else text[: MAX_CHARS - 1] + "…"
