"""The addresses that a rule is for: a path with `:placeholders` and one `*`, and perhaps a host."""

import re
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import unquote

from glasslog.models import Model

MAX_LINE_CHARS = 8_000
_ADDRESS = re.compile(r"(?:https?://(?P<host>[\w.-]+))?(?P<path>/[^?#]*)?", re.IGNORECASE)
_VARIABLE = re.compile(r"(?<=/):([A-Za-z]\w*)|\*", re.ASCII)


class BadLineError(ValueError):
    """The message completes "Line 3 ..."."""


def meant_lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        if (line := line.strip()) and not line.startswith("#"):
            yield number, line


def check_line(line: str) -> None:
    if len(line) > MAX_LINE_CHARS:
        raise BadLineError(f"is longer than {MAX_LINE_CHARS:,} characters")
    if not " ".join(line.split()).isprintable():
        raise BadLineError("has a control character")


class Pattern(Model):
    host: str | None
    path: str

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        if not (found := _ADDRESS.fullmatch(text)):
            raise BadLineError(f"starts with {text[:60]!r}, which is not a path such as /old/*")
        pattern = cls(
            host=found["host"] and found["host"].lower(), path=(found["path"] or "").rstrip("/")
        )
        if len(set(pattern.names)) < len(pattern.names):
            raise BadLineError("has more than one `*`, or a placeholder twice")
        return pattern

    @cached_property
    def names(self) -> list[str]:
        return [name or "splat" for name in _VARIABLE.findall(self.path)]

    def match(self, host: str, path: str) -> dict[str, str] | None:
        """A slash at the end makes no difference."""
        found = self._regex.fullmatch(path) if self.host in (None, host) else None
        return found and found.groupdict("")

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        stem = self.path.removesuffix("/*")
        parts = _VARIABLE.split(stem)
        regex = "".join(
            re.escape(unquote(part))
            if n % 2 == 0
            else f"(?P<{part}>[^/]+)"
            if part
            else "(?P<splat>.*)"
            for n, part in enumerate(parts)
        )
        return re.compile(regex + ("/?" if stem == self.path else "(?:/(?P<splat>.*))?"), re.DOTALL)
