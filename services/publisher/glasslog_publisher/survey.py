"""Which paths a new commit touches, found by comparing trees. Nothing is stored yet."""

from collections import defaultdict
from collections.abc import Iterator

from pygit2 import Oid
from pygit2.enums import FileMode

from glasslog import pages
from glasslog.errors import LimitError
from glasslog.globs import Globs
from glasslog_publisher import limits
from glasslog_publisher.repository import Difference, Repository, TreeEntry, subtree
from glasslog_publisher.rules import Hold, hold_for_content, hold_for_name, hold_for_size


def too_many_files() -> LimitError:
    return LimitError(
        f"`publish` selects more than {limits.MAX_FILES:,} files, which is the limit. Narrow it."
    )


class Survey:
    def __init__(
        self, repository: Repository, publish: Globs, held_before: dict[str, Hold], now: float
    ) -> None:
        self.cleared: set[str] = set()
        """Files and folders of which nothing known before still holds."""
        self.files: dict[str, Oid] = {}
        self.links: dict[str, Oid] = {}
        self.held: dict[str, Hold] = {}
        self._repository = repository
        self._publish = publish
        self._held_before = held_before
        self._now = now
        self._examined = 0
        # A page whose date has come must be looked at although git shows no change.
        self._due: dict[str, set[str]] = defaultdict(set)
        for path, hold in held_before.items():
            if hold.until is not None and hold.until <= now:
                for step in lineage(path):
                    folder, _, name = step.rpartition("/")
                    self._due[folder].add(name)

    def compare(self, old: Oid | None, new: Oid, folder: str = "") -> None:
        differences = self._repository.differences(old, new, self._due.get(folder, ()))
        self._examined += len(differences)
        if self._examined > limits.MAX_PATHS_EXAMINED:
            raise LimitError(
                f"More than {limits.MAX_PATHS_EXAMINED:,} paths lie in the folders that `publish` "
                "reaches, which is the limit. Narrow it."
            )
        if hold := self._hold_for_index(folder, differences):
            self._hold(folder, hold)
            return
        for name, before, after in differences:
            path = f"{folder}/{name}" if folder else name
            # A folder that was held has no files to build on, so it is taken as new.
            old_tree = None if path in self._held_before else subtree(before)
            new_tree = subtree(after)
            if old_tree is None or new_tree is None:
                self.cleared.add(path)
            if new_tree is not None:
                self._folder(path, name, old_tree, new_tree)
            elif after and self._publish.match(path):
                self._file(path, name, after)

    def _folder(self, path: str, name: str, old: Oid | None, new: Oid) -> None:
        if not self._publish.reach(path):
            return
        if hold := hold_for_name(path, name, is_folder=True):
            self._hold(path, hold)
        else:
            self.compare(old, new, path)

    def _file(self, path: str, name: str, entry: TreeEntry) -> None:
        if hold := hold_for_name(path, name, is_folder=False):
            self._hold(path, hold)
        elif entry.mode == FileMode.COMMIT:
            self._hold(path, Hold("is a submodule"))
        else:
            (self.links if entry.mode == FileMode.LINK else self.files)[path] = entry.id
            if len(self.files) + len(self.links) > limits.MAX_FILES:
                raise too_many_files()

    def _hold(self, path: str, hold: Hold) -> None:
        self.cleared.add(path)
        self.held[path] = hold

    def _hold_for_index(self, folder: str, differences: list[Difference]) -> Hold | None:
        """Unchanged pages need no look: had one of them held the folder, all would count as new."""
        for name, _, entry in differences:
            if not (entry and pages.is_index(name) and _is_regular(entry)):
                continue
            # An index outside the globs still guards its folder's images, but not the whole site.
            if not folder and not self._publish.match(name):
                continue
            if hold := self._hold_for_page(name, entry.id):
                return hold._replace(reason=f"has an index page, {name}, that {hold.reason}")
        return None

    def _hold_for_page(self, name: str, blob: Oid) -> Hold | None:
        if hold := hold_for_size(self._repository.size(blob)):
            return hold
        with self._repository.open(blob) as content:
            return hold_for_content(name, content.read(pages.HEAD_BYTES), self._now)


def lineage(path: str) -> Iterator[str]:
    """The path, then each folder above it."""
    while path:
        yield path
        path = path.rpartition("/")[0]


def _is_regular(entry: TreeEntry) -> bool:
    return entry.mode not in (FileMode.TREE, FileMode.LINK, FileMode.COMMIT)
