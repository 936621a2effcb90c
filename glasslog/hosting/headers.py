"""`_headers`, as Netlify and Cloudflare Pages have it."""

import re
from collections.abc import Iterable

from glasslog.hosting.patterns import BadLineError, Pattern, check_line, meant_lines
from glasslog.models import Model

MAX_LINES = 2_000
_HEADER = re.compile(
    r"!\s*(?P<removed>[\w-]+)|(?P<name>[\w-]+)\s*:\s*(?P<value>[\t -~]*)", re.ASCII
)
# These could keep a page stale, steer the edge, or break the answer. Most sites have the first.
_IGNORED = re.compile(
    r"([\w-]+-)?cache-control|surrogate-control|edge-control|expires|age|pragma|etag|last-modified"
    r"|vary|date|server|location|accept-ranges|content-(length|encoding|range)|transfer-encoding"
    r"|connection|keep-alive|upgrade|te|trailer|proxy-[\w-]+|x-accel-[\w-]+|x-served-by"
    r"|x-content-type-options|service-worker-allowed",
    re.IGNORECASE,
)


class HeaderRule(Model):
    source: Pattern
    headers: list[tuple[str, str | None]]
    """None removes what an earlier rule has set."""


def parse_headers(text: str) -> tuple[list[HeaderRule], dict[int, str], set[str]]:
    """Also returns what is wrong, by line, and the names of the headers that are ignored."""
    rules: list[HeaderRule] = []
    problems: dict[int, str] = {}
    ignored: set[str] = set()
    # Those of a path that is itself wrong are checked, and dropped.
    current: list[tuple[str, str | None]] | None = None
    for count, (number, line) in enumerate(meant_lines(text), start=1):
        if count > MAX_LINES:
            return [], problems | {number: f"is past the limit of {MAX_LINES:,} lines"}, ignored
        try:
            check_line(line)
            if re.match(r"/|https?://", line, re.IGNORECASE):
                current = []
                rules.append(HeaderRule(source=Pattern.parse(line), headers=[]))
                current = rules[-1].headers
            elif current is None:
                raise BadLineError("comes before any path; put a line such as /* above it")
            elif _IGNORED.fullmatch((header := _parse_header(line))[0]):
                ignored.add(header[0].title())
            else:
                current.append(header)
        except BadLineError as error:
            problems[number] = str(error)
    return rules, problems, ignored


def _parse_header(line: str) -> tuple[str, str | None]:
    if not (found := _HEADER.fullmatch(line)):
        raise BadLineError("is neither a path nor `Name: value` in ASCII")
    if (found["name"] or "").lower() == "basic-auth":
        raise BadLineError("asks for a password, but all that Glasslog publishes is public")
    return found["name"] or found["removed"], found["value"]


def headers_for(rules: Iterable[HeaderRule], host: str, path: str) -> dict[str, list[str]]:
    """By names in lower case."""
    headers: dict[str, list[str]] = {}
    for rule in rules:
        for name, value in rule.headers if rule.source.match(host, path) is not None else ():
            if value is None:
                headers.pop(name.lower(), None)
            elif value not in (values := headers.setdefault(name.lower(), [])):
                values.append(value)
    return headers
