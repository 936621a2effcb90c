"""Turns a commit into a manifest, at the cost of what changed since the last scan."""

import posixpath
from dataclasses import dataclass, field

from pygit2 import Oid

from glasslog import pages
from glasslog.globs import Globs
from glasslog.manifest import File, Manifest
from glasslog.objects import Objects
from glasslog_publisher import limits
from glasslog_publisher.progress import Progress
from glasslog_publisher.repository import Repository
from glasslog_publisher.rules import Hold, Kind, hold_for_content, hold_for_size, kind_of
from glasslog_publisher.survey import Survey, lineage, too_many_files

ROOT = ""
_MOST_LINK_HOPS = 8


@dataclass(frozen=True)
class Scan:
    """Private: it names files that are held back, so it stays out of the store."""

    commit: str | None = None
    manifest: str | None = None
    files: int = 0
    held: dict[str, Hold] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)


def scan_tip(
    repository: Repository, objects: Objects, publish: Globs, last: Scan, now: float
) -> Scan:
    """Stores the tip's public files. The result equals that of a scan from nothing."""
    if last.commit == repository.tip and not any(hold.is_over(now) for hold in last.held.values()):
        return last
    # With the root held, no path of the last commit was looked at.
    if not last.commit or not repository.has_commit(last.commit) or ROOT in last.held:
        last = Scan()
    survey = Survey(repository, publish, last.held, now)
    old_tree = repository.commit(last.commit).tree_id if last.commit else None
    survey.compare(old_tree, repository.commit(repository.tip).tree_id)
    if ROOT in survey.held:
        return Scan(repository.tip, held=survey.held)

    def untouched(path: str) -> bool:
        return survey.cleared.isdisjoint(lineage(path))

    # Any change may make or break a link, so all of them are followed anew.
    links = {path: target for path, target in last.links.items() if untouched(path)}
    held = {path: hold for path, hold in last.held.items() if untouched(path) and path not in links}
    held |= survey.held
    manifest = Manifest(objects, last.manifest)
    removed = {path: found for path in (*survey.cleared, *links) if (found := manifest.find(path))}
    links |= {path: _link_target(repository, blob) for path, blob in survey.links.items()}
    kept = last.files - sum(map(_count, removed.values()))
    if kept + len(survey.files) + len(links) > limits.MAX_FILES:
        raise too_many_files()

    added = _store_files(repository, objects, survey.files, held, now)
    manifest = manifest.updated(dict.fromkeys(removed) | added)
    linked = _follow_links(links, manifest, held)
    files = kept + len(added) + len(linked)
    return Scan(repository.tip, manifest.updated(linked).root, files, held, links)


def _count(found: File | Manifest) -> int:
    return 1 if isinstance(found, File) else sum(1 for _ in found.files())


def _store_files(
    repository: Repository,
    objects: Objects,
    blobs: dict[str, Oid],
    held: dict[str, Hold],
    now: float,
) -> dict[str, File]:
    stored: dict[str, File] = {}
    # Equal content is read once, however many paths have it.
    outcomes: dict[tuple[Oid, Kind], File | Hold] = {}
    progress = Progress("storing files")
    for done, (path, blob) in enumerate(blobs.items()):
        progress.report(done=done, of=len(blobs))
        case = (blob, kind_of(path))
        if case not in outcomes:
            outcomes[case] = _store_file(repository, objects, *case, now)
        if isinstance(outcome := outcomes[case], Hold):
            held[path] = outcome
        else:
            stored[path] = outcome
    return stored


def _store_file(
    repository: Repository, objects: Objects, blob: Oid, kind: Kind, now: float
) -> File | Hold:
    size = repository.size(blob)
    if hold := hold_for_size(size):
        return hold
    with repository.open(blob) as content:
        if hold := hold_for_content(kind, content.read(pages.HEAD_BYTES), now):
            return hold
        content.seek(0)
        return File(objects.put_blob(content), size)


def _link_target(repository: Repository, blob: Oid) -> str:
    if repository.size(blob) > limits.MAX_PATH_BYTES:
        return ""
    with repository.open(blob) as content:
        return content.read().decode(errors="replace")


def _follow_links(
    links: dict[str, str], manifest: Manifest, held: dict[str, Hold]
) -> dict[str, File]:
    """A link is looked up in the manifest, never on a disk, so it can reach nothing private."""
    linked: dict[str, File] = {}
    for path in links:
        target = path
        for _ in range(_MOST_LINK_HOPS):
            if target in links:
                target = posixpath.normpath(
                    posixpath.join(posixpath.dirname(target), links[target])
                )
        if file := manifest.file(target):
            linked[path] = file
        else:
            held[path] = Hold("is a link that does not lead to a published file")
    return linked
