"""An operator's commands. Each is one call to the console."""

import json
import sys
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import click

from glasslog.public_text import printable
from glasslog_cli.console import wording
from glasslog_cli.console.wording import Answer

if TYPE_CHECKING:
    from glasslog_cli.console.client import Console

ALL: list[click.Command] = []

cursor_option = click.option("--cursor", help="Go on from an earlier page.")
host_option = click.option("--host", help="One of the site's hosts.  [default: the whole site]")
version_argument = click.argument("version", type=click.IntRange(1))


def _command(words: Callable[[Answer], Iterator[str]]) -> Callable[[Callable[..., Answer]], None]:
    def register(call: Callable[..., Answer]) -> None:
        @click.command()
        @click.option(
            "--url",
            envvar="GLASSLOG_CONSOLE_URL",
            default="http://127.0.0.1:8082",
            show_default=True,
            show_envvar=True,
            help="The console.",
        )
        @click.option(
            "--site", envvar="GLASSLOG_SITE", show_envvar=True, help="If there are several."
        )
        @click.option(
            "--token-file",
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            help="An operator's token.  [default: GLASSLOG_OPERATOR_TOKEN, or serve's own]",
        )
        @click.option("--json", "as_json", is_flag=True, help="Print the API's answer.")
        @wraps(call)
        def command(
            url: str, site: str | None, token_file: Path | None, as_json: bool, **given: Any
        ) -> None:
            from glasslog_cli.console.client import Console, ProblemError

            try:
                answer = call(Console(url, site, token_file), **given)
            except ProblemError as error:
                click.echo(
                    json.dumps(error.problem) if as_json else _text(wording.outcome(error.problem)),
                    err=not as_json,
                )
                sys.exit(1)
            click.echo(json.dumps(answer) if as_json else _text(words(answer)))

        ALL.append(command)

    return register


def _text(lines: Iterator[str]) -> str:
    return "\n".join(map(printable, lines))


def _can_ask() -> bool:
    return sys.stdin.isatty() and not click.get_current_context().params["as_json"]


@_command(wording.status)
def status(console: "Console") -> Answer:
    """Show what each host serves, the last delivery and sync, and what is held back."""
    return console.call("GET", "status")


@_command(wording.log)
@click.option("--category", help="Such as content, 'agent settings', skills or schedules.")
@cursor_option
def log(console: "Console", **query: str | None) -> Answer:
    """List the changes to the whole repository."""
    # One request looks only so far for a category.
    while not (page := console.call("GET", "changes", **query))["changes"] and page["next"]:
        query["cursor"] = page["next"]
    return page


@_command(wording.show)
@click.argument("commit")
@click.option("--path", help="Only this file.")
def show(console: "Console", commit: str, path: str | None) -> Answer:
    """Show every field and line that COMMIT changed."""
    return console.call("GET", f"changes/{quote(commit, safe='')}", path=path)


@_command(wording.versions)
@cursor_option
def versions(console: "Console", cursor: str | None) -> Answer:
    """List the site's versions."""
    return console.call("GET", "versions", cursor=cursor)


@_command(wording.outcome)
@click.argument("commit")
@click.option("--force", is_flag=True, help="Also overwrite what has changed since.")
def revert(console: "Console", commit: str, force: bool) -> Answer:
    """Undo COMMIT with a new commit, and keep later edits."""
    from glasslog_cli.console.client import ProblemError

    try:
        return console.call("POST", "revert", commit=commit, force=force)
    except ProblemError as error:
        if not (error.problem.get("drift") and _can_ask()):
            raise
        click.confirm(f"{_text(wording.outcome(error.problem))}\nOverwrite it?", abort=True)
    return console.call("POST", "revert", commit=commit, force=True)


@_command(wording.outcome)
@version_argument
def restore(console: "Console", version: int) -> Answer:
    """Make a new commit in which the whole repository is as in VERSION."""
    return console.call("POST", "restore", version=version)


@_command(wording.outcome)
@version_argument
@host_option
def pin(console: "Console", version: int, host: str | None) -> Answer:
    """Hold the site, or one host, at VERSION."""
    return console.call("PUT", "pin", version=version, host=host)


@_command(wording.outcome)
@host_option
def unpin(console: "Console", host: str | None) -> Answer:
    """Remove the pin of the site, or of one host."""
    return console.call("DELETE", "pin", host=host)


@_command(wording.outcome)
@click.argument("path", required=False)
@click.option("--commit", help="Withdraw this commit's words, in place of a file.")
@click.option("--keep-live", is_flag=True, help="Spare the live bytes, if those are clean.")
@click.option("--yes", is_flag=True, help="Do not ask at a terminal.")
def withdraw(
    console: "Console", path: str | None, commit: str | None, keep_live: bool, yes: bool
) -> Answer:
    """Remove every version of the file or folder PATH from all public views, for good."""
    if (path is None) == (commit is None):
        raise click.UsageError("Give either PATH or --commit.")
    if not yes and _can_ask():
        also = "What is live goes too. " * bool(path and not keep_live)
        click.confirm(f"{also}This cannot be undone. Withdraw it?", abort=True)
    return console.call("POST", "withdraw", path=path, commit=commit, keep_live=keep_live)


@_command(wording.answered)
@click.argument("question")
def ask(console: "Console", question: str) -> Answer:
    """Answer QUESTION from the versions and their diffs."""
    return console.call("POST", "ask", question=question)
