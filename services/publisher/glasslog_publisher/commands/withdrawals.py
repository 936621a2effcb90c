"""Takes a file's bytes or a commit's words out of every public view, and out of the store."""

import hashlib
import posixpath
import stat
import time
from contextlib import suppress

from glasslog.commands import Outcome, RefusedCommandError, WithdrawRequest
from glasslog.ledger.payloads import Withdraw
from glasslog.ledger.state import State
from glasslog.manifest import Manifest
from glasslog.objects import blob_key, digest_of, record_key
from glasslog.reader import Reader, View
from glasslog.records import Records
from glasslog.repo.clone import DamagedCloneError
from glasslog.repo.commit_files import tree_changes
from glasslog.repo.repository import Repository, subtree
from glasslog.repo.source import Source
from glasslog.versions import SUMMARIES, Edition
from glasslog_publisher.commands.lineage import Lineage, blobs_in
from glasslog_publisher.lfs import parse_pointer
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
        path = posixpath.normpath(request.path or "").strip("/")
        return self._bytes(command, path, keep_live=request.keep_live)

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

    def _bytes(self, command: str, path: str, *, keep_live: bool) -> Outcome:
        state = self._writer.state
        if posixpath.basename(path).lower() in ("_redirects", "_headers"):
            raise RefusedCommandError(
                "Rules cannot be withdrawn. Remove them in git, and they end."
            )
        if not path or not (lineage := Lineage(self._reader, state, path)).paths:
            raise RefusedCommandError(
                "Nothing has been live at this path. Give it as it is in the repository.",
                "not-found",
            )
        assert state.live
        live = Manifest(self._reader.objects, state.live.manifest)
        ever = lineage.blobs - blobs_in(live) if keep_live else lineage.blobs | self._at_tip(path)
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
        which = "Its earlier versions" if keep_live else "All its versions, the live one too,"
        names = f", and under {', '.join(lineage.paths[1:])}" * (len(lineage.paths) > 1)
        detail = (
            f"{which} are withdrawn ({len(blobs):,}), also as identical copies{names}. They are "
            "still in git, and any edit of one would be published."
        )
        return Outcome(result="withdrawn", detail=detail)

    def _at_tip(self, path: str) -> set[str]:
        """While the site is pinned or its tip refused, the branch may have more."""
        if not (tip := self._tip()) or not (entry := tip.entry(tip.tip, path)):
            return set()
        inside = [after for _, _, after in tree_changes(tip, None, subtree(entry))]
        blobs = set()
        for each in inside or [entry]:
            if each and stat.S_ISREG(each.mode):
                with tip.open(each.id) as content:
                    pointer = parse_pointer(each.id, content.read(1024))
                    blobs.add(pointer.file.blob if pointer else digest_of(content))
        return blobs

    def _tip(self) -> Repository | None:
        with suppress(DamagedCloneError):
            return Repository(self._source.clone.path)
        return None
