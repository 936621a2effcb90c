"""Plays both the demo's agent, which commits, and its forge, which sends signed deliveries."""

import hmac
import json
import shutil
import time
from itertools import count
from pathlib import Path

import requests
import structlog

from glasslog.git import GitError, git

AGENT = "scripted-agent"
_SECONDS_BEFORE_FIRST_ACT = 4
_SECONDS_BETWEEN_ACTS = 10
_NOTES = (
    ("Watering", "Water early, at the roots, and only when the top inch of soil is dry."),
    ("Pruning", "Cut just above a bud that faces outward, so that light reaches the middle."),
    ("Compost", "Two parts dry leaves to one part kitchen scraps, turned once a week."),
    ("Saving seeds", "Let the best plant go to seed, and keep what it gives cool and dry."),
)

log = structlog.get_logger()


class Script:
    def __init__(self, repository: Path, hook_url: str, secret: str) -> None:
        self.repository = repository
        self._hook_url = hook_url
        self._secret = secret
        self._turns = count()
        self._due: float | None = None
        shutil.copytree(Path(__file__).with_name("site"), repository)
        self._git("init", "--quiet", "--initial-branch=main")
        self._commit("demo-author", "Start the site", "content", "blog")

    def act_if_due(self) -> None:
        self._due = self._due or time.monotonic() + _SECONDS_BEFORE_FIRST_ACT
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _SECONDS_BETWEEN_ACTS
        try:
            before = self._git("rev-parse", "HEAD")
            self._write_note(next(self._turns))
            self._deliver(before, self._git("rev-parse", "HEAD"))
        except (GitError, OSError) as error:
            log.warning("the scripted agent skips a turn", error=str(error))

    def _write_note(self, turn: int) -> None:
        """Every third note is a draft, to show what stays private."""
        title, advice = _NOTES[turn % len(_NOTES)]
        title, draft = f"Note {turn + 1}: {title}", "true" if turn % 3 == 2 else "false"
        path = f"blog/note-{turn + 1:03}.md"
        (self.repository / path).write_text(
            f'---\ntitle: "{title}"\ndraft: {draft}\n---\n\n{advice}\n\n'
            "*Written by the demo's scripted agent.*\n"
        )
        self._commit(AGENT, f"blog: {title}", path)

    def _commit(self, author: str, subject: str, *paths: str) -> None:
        identity = ("-c", f"user.name={author}", "-c", f"user.email={author}@example.invalid")
        self._git("add", "--", *paths)
        self._git(*identity, "commit", "--quiet", "--message", subject, "--", *paths)

    def _deliver(self, before: str, after: str) -> None:
        push = {"ref": "refs/heads/main", "before": before, "after": after}
        body = json.dumps(push | {"pusher": {"name": AGENT}}).encode()
        signature = hmac.new(self._secret.encode(), body, "sha256").hexdigest()
        headers = {"X-GitHub-Event": "push", "X-Hub-Signature-256": f"sha256={signature}"}
        with requests.Session() as session:
            # A proxy from the environment could not reach this machine's loopback.
            session.trust_env = False
            session.post(self._hook_url, body, headers=headers, timeout=2).raise_for_status()

    def _git(self, *arguments: str) -> str:
        return git("-C", self.repository, *arguments).strip()
