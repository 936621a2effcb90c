"""Reads a request's body, up to a limit."""

import gzip
import zlib
from io import BytesIO
from threading import BoundedSemaphore

from flask import g, request
from werkzeug.exceptions import (
    BadRequest,
    RequestEntityTooLarge,
    ServiceUnavailable,
    UnsupportedMediaType,
)

MAX_HELD_BYTES = 128 * 2**20
"""Of large bodies, across a worker's requests. Anyone can send one, and as slowly as they like."""
_CHUNK_BYTES = 128 * 1024
_room = BoundedSemaphore(MAX_HELD_BYTES // _CHUNK_BYTES)


def read_body(limit: int, too_large: str) -> bytes:
    # One more, since a chunked body is cut off at this length rather than refused.
    request.max_content_length = limit + 1
    if (request.content_length or 0) > limit:
        raise RequestEntityTooLarge(too_large)
    chunks: list[bytes] = []
    size = 0
    while size <= limit and (chunk := request.stream.read(_CHUNK_BYTES)):
        chunks.append(chunk)
        size += len(chunk)
        # The first is free, so that a usual delivery always has room.
        if size // _CHUNK_BYTES > (held := g.get("held_chunks", 0)):
            if not _room.acquire(blocking=False):
                raise ServiceUnavailable("Too many large requests are under way.", retry_after=5)
            g.held_chunks = held + 1
    if size > limit:
        raise RequestEntityTooLarge(too_large)
    return b"".join(chunks)


def release_body(_: BaseException | None) -> None:
    if held := g.pop("held_chunks", 0):
        _room.release(held)


def read_decompressed(limit: int, too_large: str) -> bytes:
    body = read_body(limit, too_large)
    encoding = (request.content_encoding or "identity").lower()
    if encoding == "identity":
        return body
    if encoding != "gzip":
        raise UnsupportedMediaType("Send the body with gzip, or without compression.")
    try:
        body = gzip.GzipFile(fileobj=BytesIO(body)).read(limit + 1)
    except (OSError, EOFError, zlib.error):
        raise BadRequest("The body is not valid gzip.") from None
    if len(body) > limit:
        raise RequestEntityTooLarge(too_large)
    return body
