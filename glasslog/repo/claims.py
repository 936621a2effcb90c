"""What a commit says of itself."""

import re

from pygit2 import Commit

from glasslog.attribution import Claims, Identity

_MAX_MESSAGE_BYTES = 2**20
_TRAILER = re.compile(r"^([A-Za-z][\w-]{0,63}):[ \t]*(.+(?:\n[ \t].+)*)", re.MULTILINE)


def message_of(commit: Commit) -> str:
    message = _decode(commit, commit.raw_message[:_MAX_MESSAGE_BYTES])
    return message.replace("\r\n", "\n").lstrip("\ufeff").strip()


def claims_of(commit: Commit) -> Claims:
    subject, _, body = message_of(commit).partition("\n")
    last_paragraph = body.rpartition("\n\n")[2]
    return Claims(
        author=Identity(
            _decode(commit, commit.author.raw_name), _decode(commit, commit.author.raw_email)
        ),
        subject=subject,
        trailers=[
            (key.lower(), " ".join(value.split()))
            for key, value in _TRAILER.findall(last_paragraph)
        ],
    )


def _decode(commit: Commit, raw: bytes) -> str:
    try:
        return raw.decode(commit.message_encoding or "utf-8", errors="replace")
    except (LookupError, ValueError):
        return raw.decode(errors="replace")
