"""The console's answers, for a terminal."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

Answer = dict[str, Any]


def status(answer: Answer) -> Iterator[str]:
    for each in answer["hosts"]:
        ahead = (
            f"; the branch is {_counted(each['ahead'], 'commit')} ahead" if each["ahead"] else ""
        )
        pinned = " (pinned)" * each["pinned"]
        yield f"{each['host'] or answer['site']} serves version {each['version']}{pinned}{ahead}."
    delivery, sync = answer["last_delivery"], answer["last_sync"]
    pusher = f", pushed by {delivery['pusher']}" if delivery and delivery["pusher"] else ""
    yield f"Last delivery: {_when(delivery['received']) + pusher if delivery else 'none known'}."
    yield f"Last sync: {_when(sync['at']) if sync else 'none known'}."
    yield from filter(None, [(sync and sync["error"]) or answer["stale"]])
    if answer["held"]:
        yield f"Held back ({len(answer['held']):,}):"
        yield from (f"  {each['path']}  {each['reason']}" for each in answer["held"])


def log(answer: Answer) -> Iterator[str]:
    yield from filter(None, [answer["stale"]])
    for change in answer["changes"]:
        yield from _heading(change)
        yield from (f"    {each['operation']} {each['path']}" for each in change["files"])
        if (more := change["files_changed"] - len(change["files"])) > 0:
            yield f"    and {more:,} more"
        if change["field"]:
            yield f"    {_field(change['field'])}"
    yield from _more(answer)


def show(change: Answer) -> Iterator[str]:
    yield from _heading(change)
    yield from (f"    {line}" for line in change["message"].splitlines()[1:])
    for file in change["files"]:
        yield from ("", f"{file['operation']} {file['path']}")
        yield from (f"  {_field(each)}" for each in file["fields"])
        yield from filter(None, [file["note"]])
        if file["text"] or not file["fields"]:
            yield from (file["diff"] or "").splitlines()


def versions(answer: Answer) -> Iterator[str]:
    for each in answer["versions"]:
        yield f"{each['number']:>5}  {each['commit'][:7]}  {_when(each['ts'])}  {each['summary']}"
    yield from _more(answer)


def outcome(answer: Answer) -> Iterator[str]:
    yield answer["detail"]
    yield from (
        f"  {each['path']}: {', '.join(each['fields'])}" for each in answer.get("drift", [])
    )
    for each in answer.get("overwrote", []):
        yield f"  overwrote {each['path']}: {', '.join(each['fields'])}"
    yield from filter(None, [answer.get("url")])


def answered(answer: Answer) -> Iterator[str]:
    yield from answer["answer"].splitlines()
    if answer["source"] == "model":
        yield f"Written by a model, from version {', '.join(map(str, answer['versions']))}."
    yield from filter(None, [answer["note"]])


def _heading(change: Answer) -> Iterator[str]:
    yield f"{change['commit'][:7]} {change['subject']}"
    facts = [
        _when(change["ts"]),
        f"{change['actor']['name']} ({change['actor']['kind']})",
        change["source"],
        change["run"] and f"run {change['run']}",
        change["version"] and f"version {change['version']}",
    ]
    yield f"  {', '.join(filter(None, facts))}"


def _field(field: Answer) -> str:
    before, after = (
        "(not set)" if field[side] is None else field[side] for side in ("before", "after")
    )
    return f"{field['name']}: {before} → {after}".replace("\n", "\\n")


def _more(answer: Answer) -> Iterator[str]:
    if answer["next"]:
        yield f"For more, add --cursor {answer['next']}"


def _when(ts: float) -> str:
    try:
        return f"{datetime.fromtimestamp(ts).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError, OSError):
        return "at an impossible time"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
