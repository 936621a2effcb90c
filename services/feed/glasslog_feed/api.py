"""What the JSON routes share."""

import re

from flask import Response, request
from werkzeug.exceptions import BadRequest

from glasslog_feed.responses import revalidated


def number_argument(name: str, default: int) -> int:
    if (text := request.args.get(name)) is None:
        return default
    if not re.fullmatch(r"[0-9]{1,16}", text):
        raise BadRequest(f"`{name}` must be a whole number.")
    return int(text)


def open_to_any_origin(response: Response) -> Response:
    response.access_control_allow_origin = "*"
    response.headers["Access-Control-Expose-Headers"] = "ETag, Link"
    return revalidated(response) if response.status_code == 200 else response
