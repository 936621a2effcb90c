"""Stores the files whose content may be public."""

from typing import BinaryIO, NamedTuple

from pygit2 import Oid

from glasslog import pages
from glasslog.manifest import File
from glasslog.objects import Objects, digest_of
from glasslog.progress import Progress
from glasslog.repo.repository import Repository
from glasslog_publisher.lfs import Lfs, Pointer, parse_pointer
from glasslog_publisher.rules import Hold, Kind, hold_for_content, hold_for_size, kind_of

_WITHDRAWN = Hold("was withdrawn by an operator")


class Shelf(NamedTuple):
    objects: Objects
    withdrawn: frozenset[str]


def store_files(
    lfs: Lfs, shelf: Shelf, blobs: dict[str, Oid], held: dict[str, Hold], now: float
) -> dict[str, File]:
    outcomes: dict[str, File | Hold | Pointer] = {}
    # Equal content is read once, however many paths have it.
    cases: dict[tuple[Oid, Kind], File | Hold | Pointer] = {}
    progress = Progress("storing files")
    for done, (path, blob) in enumerate(blobs.items()):
        progress.report(done=done, of=len(blobs))
        if (case := (blob, kind_of(path))) not in cases:
            cases[case] = _from_git(lfs.repository, shelf, *case, now)
        outcomes[path] = cases[case]
    pointers = {path: each for path, each in outcomes.items() if isinstance(each, Pointer)}
    outcomes |= _from_lfs(lfs, shelf, pointers, now)
    held |= {path: each for path, each in outcomes.items() if isinstance(each, Hold)}
    return {path: each for path, each in outcomes.items() if isinstance(each, File)}


def _from_git(
    repository: Repository, shelf: Shelf, blob: Oid, kind: Kind, now: float
) -> File | Hold | Pointer:
    size = repository.size(blob)
    if hold := hold_for_size(size):
        return hold
    with repository.open(blob, size) as content:
        if size < 1024 and (pointer := parse_pointer(blob, content.read())):
            return hold_for_size(pointer.file.size) or pointer
        return _stored(shelf, content, size, kind, now)


def _from_lfs(
    lfs: Lfs, shelf: Shelf, pointers: dict[str, Pointer], now: float
) -> dict[str, File | Hold]:
    outcomes: dict[str, File | Hold] = {
        path: pointer.file
        for path, pointer in pointers.items()
        if lfs.live.file(path) == pointer.file and pointer.file.blob not in shelf.withdrawn
    }
    wanted = {path: pointer for path, pointer in pointers.items() if path not in outcomes}
    with lfs.fetched(set(wanted.values())) as files:
        for path, pointer in wanted.items():
            if file := files.get(pointer):
                with file.open("rb") as content:
                    outcomes[path] = _stored(
                        shelf, content, file.stat().st_size, kind_of(path), now
                    )
            else:
                outcomes[path] = lfs.hold_for_absent(path, now)
    return outcomes


def _stored(shelf: Shelf, content: BinaryIO, size: int, kind: Kind, now: float) -> File | Hold:
    content.seek(0)
    if hold := hold_for_content(kind, content.read(pages.HEAD_BYTES), now):
        return hold
    if (digest := digest_of(content)) in shelf.withdrawn:
        return _WITHDRAWN
    return File(shelf.objects.put_blob(content, digest), size)
