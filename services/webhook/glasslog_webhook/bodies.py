"""Reads a request's body, up to a limit."""

import gzip
import zlib
from io import BytesIO

from flask import request
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge, UnsupportedMediaType


def read_body(limit: int, too_large: str) -> bytes:
    # One more, since a chunked body is cut off at this length rather than refused.
    request.max_content_length = limit + 1
    if (request.content_length or 0) > limit or len(body := request.get_data()) > limit:
        raise RequestEntityTooLarge(too_large)
    return body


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
