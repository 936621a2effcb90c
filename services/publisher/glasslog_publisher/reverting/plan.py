"""What to write into each file, to undo one commit on top of the tip."""

import stat
from itertools import accumulate
from posixpath import basename, join
from typing import NamedTuple

from pygit2 import Oid
from pygit2.enums import FileMode

from glasslog import pages
from glasslog.commands import Drift
from glasslog.public_text import printable
from glasslog.repo.commit_files import file_changes, tree_changes
from glasslog.repo.repository import Repository, TreeEntry, subtree
from glasslog_publisher.lfs import parse_pointer
from glasslog_publisher.reverting.documents import WHOLE_FILE, revert_content

MAX_MERGED_BYTES = 2 * 2**20
_SKILL = "SKILL.md"


class Plan(NamedTuple):
    changes: dict[str, TreeEntry | None]
    drift: list[Drift]
    parents: list[str]


def plan_revert(branch: Repository, commit: str) -> Plan:
    """A merge is undone towards its first parent."""
    return _Planner(branch, commit).plan()


class _Planner:
    def __init__(self, branch: Repository, commit: str) -> None:
        self._branch = branch
        self._commit = commit
        self._changes = {name: sides for name, *sides in file_changes(branch, commit)}
        self._parents: dict[str, TreeEntry] = {}
        self._arrivals: dict[tuple[Oid, str], str] | None = None
        self._last_seen: dict[str, str | None] = {}

    def plan(self) -> Plan:
        changes: dict[str, TreeEntry | None] = {}
        drift, returned = [], []
        for path, (before, after) in sorted(self._changes.items()):
            now = self._branch.entry(self._branch.tip, path)
            if now == before or (subtree(now) and not before):
                continue
            obstacles = self._obstacles(path, now) if before else []
            if before and not now and not obstacles:
                now = self._with_its_folder(path)
                obstacles = self._moves(path, now)
                returned += [path] * (now is not None)
            changes[path], fields = self._reverted(
                path, before, after, None if subtree(now) else now
            )
            if fields or obstacles:
                drift.append(Drift(path=printable(path), fields=fields + obstacles))
        parents = {path: entry for path, entry in self._parents.items() if path not in changes}
        return Plan(parents | changes, drift, sorted(map(printable, [*parents, *returned])))

    def _obstacles(self, path: str, now: TreeEntry | None) -> list[str]:
        """What must make way, and is not going anyway."""
        inside = self._files(path, now) if subtree(now) else []
        entries = ((f, self._branch.entry(self._branch.tip, f)) for f in _folders_above(path))
        above = [folder for folder, entry in entries if entry and not subtree(entry)]
        return [
            f"{printable(each)} is in its way"
            for each in (*inside, *above)
            if each not in self._changes
        ]

    def _with_its_folder(self, path: str) -> TreeEntry | None:
        """If its folder was deleted since, brings back what makes that folder what it is. Returns
        the file as it was then."""
        gone = [f for f in _folders_above(path) if not self._branch.entry(self._branch.tip, f)]
        last = None
        for folder in gone:
            if (last := self._last_commit_with(folder)) is None:
                break
            entry = self._branch.entry(last, folder)
            names = [name for name, _, _ in self._branch.differences(None, subtree(entry))]
            # A skill is of no use in part. An index may say that its folder is a draft.
            indexes = (join(folder, name) for name in names if pages.is_index(name))
            for each in self._files(folder, entry) if _SKILL in names else indexes:
                if each not in self._changes and (found := self._branch.entry(last, each)):
                    self._parents[each] = found
        return self._branch.entry(last, path)

    def _moves(self, path: str, last: TreeEntry | None) -> list[str]:
        """Bringing back a file that has only moved would leave two of it."""
        if last is None:
            return []
        if self._arrivals is None:
            trees = (self._branch.commit(each).tree_id for each in (self._commit, self._branch.tip))
            self._arrivals = {
                (after.id, basename(name)): name
                for name, before, after in tree_changes(self._branch, *trees)
                if after and not before
            }
        moved = self._arrivals.get((last.id, basename(path)))
        return [f"moved to {printable(moved)}"] if moved else []

    def _last_commit_with(self, folder: str) -> str | None:
        """Since the change."""
        if folder not in self._last_seen:
            had_it = self._branch.entry(self._commit, folder)
            holders = (c for c in self._branch.walk() if subtree(self._branch.entry(c, folder)))
            self._last_seen[folder] = next(holders, None) if subtree(had_it) else None
        return self._last_seen[folder]

    def _files(self, folder: str, entry: TreeEntry | None) -> list[str]:
        return [
            path
            for name, _, inner in self._branch.differences(None, subtree(entry))
            for path in (
                self._files(join(folder, name), inner) if subtree(inner) else [join(folder, name)]
            )
        ]

    def _reverted(
        self, path: str, before: TreeEntry | None, after: TreeEntry | None, now: TreeEntry | None
    ) -> tuple[TreeEntry | None, list[str]]:
        if now in (before, after):
            return before, []
        if not (before and after and now):
            return before, [
                "deleted since" if not now else "changed since" if after else "created again since"
            ]
        mode = before.mode if before.mode != after.mode else now.mode
        old, new, current = (self._text(entry) for entry in (before, after, now))
        is_plain = all(stat.S_ISREG(entry.mode) for entry in (before, after, now))
        if is_plain and (before.id == after.id or now.id in (before.id, after.id)):
            return TreeEntry(mode, now.id if before.id == after.id else before.id), []
        if old is None or new is None or current is None:
            return before, [WHOLE_FILE]
        content, drift = revert_content(path, old, new, current)
        return TreeEntry(mode, self._branch.put_blob(content)), list(map(printable, drift))

    def _text(self, entry: TreeEntry) -> bytes | None:
        if (
            entry.mode in (FileMode.LINK, FileMode.COMMIT)
            or self._branch.size(entry.id) > MAX_MERGED_BYTES
        ):
            return None
        with self._branch.open(entry.id) as file:
            content = file.read()
        return None if parse_pointer(entry.id, content) else content


def _folders_above(path: str) -> list[str]:
    return list(accumulate(path.split("/")[:-1], join))
