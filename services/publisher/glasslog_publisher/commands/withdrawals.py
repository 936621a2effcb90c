"""Takes a file's bytes or a commit's words out of every public view, and out of the store."""

import hashlib
import time
from contextlib import suppress

from glasslog.commands import Outcome, RefusedCommandError, WithdrawRequest
from glasslog.ledger.payloads import Withdraw
from glasslog.ledger.state import State
from glasslog.manifest import File, Manifest
from glasslog.objects import blob_key, digest_of, record_key
from glasslog.reader import Reader, View
from glasslog.records import Records
from glasslog.repo.clone import DamagedCloneError
from glasslog.repo.repository import Repository
from glasslog.repo.source import Source
from glasslog.versions import SUMMARIES, Edition
from glasslog_publisher.writer import LedgerWriter

# An entry may have 64 kB.
_BLOBS_PER_ENTRY = 900
_MAX_BLOBS = 50_000
_EMPTY = hashlib.sha256().hexdigest()


class Withdrawals:
    def __init__(self, reader: Reader, writer: LedgerWriter, source: Source) -> None:
        self._reader = reader
        self._writer = writer
        self._source = source
        self._swept = State()

    def withdraw(self, command: str, request: WithdrawRequest) -> Outcome:
        if request.commit:
            return self._words(command, request.commit.lower())
        return self._bytes(command, (request.path or "").strip("/"))

    def sweep(self) -> None:
        """Each publisher does, since one that was overtaken may have stored it all again."""
        state, store = self._writer.state, self._reader.store
        blobs = state.withdrawn_blobs - self._swept.withdrawn_blobs
        commits = state.withdrawn_commits - self._swept.withdrawn_commits
        if not (blobs or commits):
            return
        # A page of history may lag by that time at the feed, and as long again at its edge.
        time.sleep(2 * self._reader.stale_seconds)
        prefixes = [*map(blob_key, blobs), *map(record_key, commits)]
        store.each(store.delete, [key for keys in store.each(store.keys, prefixes) for key in keys])
        view = View(self._reader, state)
        for key in store.keys(SUMMARIES) if blobs else ():
            number = int(key.removeprefix(SUMMARIES).partition(".")[0])
            if number <= state.version and not Edition(view, number).written_summary():
                store.delete(key)
        self._swept = state

    def _words(self, command: str, name: str) -> Outcome:
        state = self._writer.state
        records = Records(self._reader.objects, state.records)
        # Not from git, which may have lost it to a force push.
        known = (
            [name] if records.row(name) else [c for c, _ in records.rows() if c.startswith(name)]
        )
        if not known and len(name) == 40 and (tip := self._tip()) and tip.has_commit(name):
            known = [name]
        if len(known) != 1:
            raise RefusedCommandError(
                f"{name} is not the id of exactly one listed commit.", "not-found"
            )
        (commit,) = known
        if commit in state.withdrawn_commits:
            return Outcome(
                result="already-at-target", detail="Its words are withdrawn.", commit=commit
            )
        self._writer.append(Withdraw(version=state.version, command=command, commit=commit))
        detail = f"The words of {commit[:7]} are withdrawn. They are still in git."
        return Outcome(result="withdrawn", detail=detail, commit=commit)

    def _bytes(self, command: str, path: str) -> Outcome:
        state = self._writer.state
        if not path or (ever := self._ever_at(path)) is None:
            raise RefusedCommandError(
                "Nothing has been live at this path. Give it as it is in the repository.",
                "not-found",
            )
        # Every empty file has the same bytes.
        blobs = sorted(ever - state.withdrawn_blobs - {_EMPTY})
        if not blobs:
            return Outcome(result="already-at-target", detail="Nothing of it is left to withdraw.")
        if len(blobs) > _MAX_BLOBS:
            raise RefusedCommandError(
                f"That is over {_MAX_BLOBS:,} files. Take it out of `publish`."
            )
        for start in range(0, len(blobs), _BLOBS_PER_ENTRY):
            # Only the last entry marks the command as done.
            mark = command if start + _BLOBS_PER_ENTRY >= len(blobs) else ""
            part = tuple(blobs[start : start + _BLOBS_PER_ENTRY])
            self._writer.append(Withdraw(version=state.version, command=mark, blobs=part))
        return Outcome(
            result="withdrawn",
            detail=f"Every version of it ({len(blobs):,}) is withdrawn, with any copy. It is still "
            "in git, and an edit publishes it anew: remove what must not be seen first.",
        )

    def _ever_at(self, path: str) -> set[str] | None:
        reader, state = self._reader, self._writer.state

        def at(number: int) -> File | Manifest | None:
            return Manifest(reader.objects, reader.ledger.made(state, number).manifest).find(path)

        found = set(filter(None, reader.store.each(at, range(1, state.version + 1))))
        blobs = {each.blob for each in found if isinstance(each, File)}
        blobs |= {f.blob for each in found if isinstance(each, Manifest) for _, f in each.files()}
        # While the site is pinned or its tip refused, the branch may have one more.
        if found and (tip := self._tip()) and (blob := tip.file(tip.tip, path)):
            with tip.open(blob) as content:
                blobs.add(digest_of(content))
        return blobs if found else None

    def _tip(self) -> Repository | None:
        with suppress(DamagedCloneError):
            return Repository(self._source.clone.path)
        return None
