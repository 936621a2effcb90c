"""Steps and heartbeats as agents send them. These are private, and so is any error about one."""

import hashlib
import shlex
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    TypeAdapter,
    ValidationError,
)

STEPS_FILE = "_steps.jsonl"
MAX_LINE_BYTES = 64 * 1024
MAX_BODY_BYTES = 4 * 2**20
MAX_BATCH_STEPS = 10_000

_BOM = b"\xef\xbb\xbf"
_YEAR_MS = 366 * 24 * 3600 * 1000
_datetime = TypeAdapter(datetime)

Status = Literal["running", "waiting", "done", "failed"]
Reader = Literal["tail", "publisher"]


def _seconds(value: object) -> float:
    """Also from milliseconds and ISO 8601, which is what agents' own logs have."""
    moment = _datetime.validate_python(value)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _command(value: object) -> object:
    is_words = isinstance(value, list) and all(isinstance(word, str) for word in value)
    return shlex.join(value) if is_words else value  # type: ignore[arg-type]


Time = Annotated[float, BeforeValidator(_seconds), Field(ge=0, lt=10**10)]
Milliseconds = Annotated[float, Field(ge=0, le=_YEAR_MS)]
Command = Annotated[str, BeforeValidator(_command)]


class _Private(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, coerce_numbers_to_str=True)

    def __repr_args__(self) -> list[tuple[str, object]]:
        return []


class Args(_Private):
    path: str | None = None
    cmd: Command | None = None
    pipeline: Command | None = None
    query: str | None = None
    url: str | None = None


class FileLine(_Private):
    """Stands in for the id of a line that has neither id nor time."""

    reader: Reader
    edition: str
    """Differs once the file is rotated or overwritten, even if it starts as before."""
    digest: str


class _Report(_Private):
    file_line: FileLine | None = None
    ts: Time | None = None
    id: str | None = None
    run: str | None = None


class RawStep(_Report):
    tool: str = Field(min_length=1)
    args: Args | None = None
    root: str | None = None
    status: Annotated[Status, BeforeValidator(lambda word: str(word).strip().lower())] | None = None
    duration_ms: Milliseconds | None = None


class Heartbeat(_Report):
    event: Literal["status"]
    running: bool
    next_run: Time | None = None
    interval_ms: Milliseconds | None = None


def _kind(value: object) -> str:
    is_heartbeat = isinstance(value, dict) and "tool" not in value and "event" in value
    return "heartbeat" if is_heartbeat or isinstance(value, Heartbeat) else "step"


Report = Annotated[
    Annotated[RawStep, Tag("step")] | Annotated[Heartbeat, Tag("heartbeat")], Discriminator(_kind)
]
_report: TypeAdapter[Report] = TypeAdapter(Report)


class Received(_Private):
    """A line of the narrator's inbox."""

    agent: str
    at: float
    report: Report


class BadLineError(ValueError):
    """Says what is wrong without repeating any of the line."""


def parse_line(line: bytes) -> Report:
    if len(line) > MAX_LINE_BYTES:
        raise BadLineError(f"is longer than {MAX_LINE_BYTES:,} bytes")
    try:
        return _report.validate_json(bare(line))
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"][1:]))
        reason = f"has no valid `{field}`" if field else "is not a JSON object"
        raise BadLineError(reason) from None


def bare(line: bytes) -> bytes:
    """The same however the file was saved, and empty for a blank line."""
    return line.removeprefix(_BOM).strip()


def to_line(report: Report) -> bytes:
    return _report.dump_json(report, exclude_none=True) + b"\n"


def to_inbox(reports: Iterable[tuple[str, Report]], now: float) -> bytes:
    received = (Received(agent=agent, at=now, report=report) for agent, report in reports)
    return "".join(f"{each.model_dump_json(exclude_none=True)}\n" for each in received).encode()


class FilePosition:
    """How far a reader has come in one edition of a steps file, as a hash of the lines so far."""

    def __init__(self, reader: Reader, edition: str) -> None:
        self.edition = edition
        self._reader = reader
        self._hash = hashlib.sha256()

    def pass_over(self, line: bytes) -> None:
        self._hash.update(bare(line) + b"\n")

    def digest(self) -> str:
        return self._hash.hexdigest()[:32]

    def parse(self, line: bytes) -> Report:
        """For the line that was passed over last."""
        report = parse_line(line)
        if report.id is None and report.ts is None:
            place = FileLine(reader=self._reader, edition=self.edition, digest=self.digest())
            return report.model_copy(update={"file_line": place})
        return report
