"""Every version that a published file or folder has had, also under earlier names."""

from rapidfuzz.distance import Indel

from glasslog.ledger.state import State
from glasslog.manifest import File, Manifest
from glasslog.reader import Reader

_LEAST_LIKENESS = 0.6
_COMPARED_BYTES = 16_000
_MOST_CANDIDATES = 200


class Lineage:
    def __init__(self, reader: Reader, state: State, path: str) -> None:
        self.blobs: set[str] = set()
        self.paths: list[str] = []
        """Under which anything was found, the given one first."""
        self._reader = reader
        self._state = state
        self._follow(path, state.version)

    def _follow(self, path: str, newest: int) -> None:
        numbers = range(1, newest + 1)
        found = [None, *self._reader.store.each(lambda n: self._manifest(n).find(path), numbers)]
        self.paths += [path] * any(found)
        for each in set(found):
            self.blobs |= blobs_in(each)
        for number in numbers[1:]:
            if isinstance(file := found[number], File) and not found[number - 1]:
                earlier = self._renamed_from(file, number)
                if earlier and earlier not in self.paths:
                    self._follow(earlier, number - 1)

    def _renamed_from(self, file: File, number: int) -> str | None:
        """The likest of the files that went as this one came."""
        before, after = self._manifest(number - 1), self._manifest(number)
        gone = [
            (p, old)
            for p in before.changed_paths(after)
            if (old := before.file(p)) and not after.file(p)
        ]
        if same := [path for path, old in gone if old == file]:
            return same[0] if len(same) == 1 and file.size else None
        start = self._start(file)
        likeness = {
            path: Indel.normalized_similarity(start, self._start(old))
            for path, old in gone[:_MOST_CANDIDATES]
            if start
        }
        best = max(likeness, key=likeness.__getitem__, default=None)
        return best if best and likeness[best] >= _LEAST_LIKENESS else None

    def _start(self, file: File) -> list[bytes]:
        """In words. It has none if it has been withdrawn or pruned."""
        try:
            with self._reader.view().objects.open_blob(file.blob) as content:
                return content.read(_COMPARED_BYTES).split()
        except FileNotFoundError:
            return []

    def _manifest(self, number: int) -> Manifest:
        return Manifest(
            self._reader.objects, self._reader.ledger.made(self._state, number).manifest
        )


def blobs_in(found: File | Manifest | None) -> set[str]:
    if isinstance(found, Manifest):
        return {file.blob for _, file in found.files()}
    return {found.blob} if found else set()
