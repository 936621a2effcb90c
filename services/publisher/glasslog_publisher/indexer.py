"""Notes which commits changed each live path. The feed cannot ask git."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from glasslog.changes import outline_of
from glasslog.ledger.chain import Ledger
from glasslog.ledger.state import State
from glasslog.manifest import Manifest
from glasslog.objects import Objects
from glasslog.path_index import PathIndex, Touch
from glasslog.repo.commit_files import changed_files
from glasslog.repo.repository import Repository
from glasslog.store import Store
from glasslog_publisher.survey import lineage


def update_index(store: Store, ledger: Ledger, state: State, repository: Repository) -> None:
    index, objects = PathIndex.load(store, ledger), Objects(store)

    version = partial(ledger.made, state)
    for made in map(version, range(index.version + 1, state.version + 1)):
        before = Manifest(objects, version(made.version - 1).manifest if index.version else None)
        changed = set(before.changed_paths(Manifest(objects, made.manifest)))
        touches: dict[str, list[Touch]] = defaultdict(list)
        for commit, path in _authorship(repository, outline_of(made, objects).added, changed):
            touches[path].append(Touch(made.version, commit))
        # A page whose date has come, a link, or a commit that a rewrite has removed.
        for path in changed - touches.keys():
            touches[path].append(Touch(made.version, None))
        index = index.extended(ledger.version(state, made.version), touches)


def _authorship(
    repository: Repository, commits: list[str], paths: set[str]
) -> Iterator[tuple[str, str]]:
    folders = {folder for path in paths for folder in lineage(path.rpartition("/")[0])}
    for commit in filter(repository.has_commit, commits if paths else ()):
        own = paths
        # As in `git log`, a merge has changed only what differs from each of its parents.
        for parent in range(len(repository.commit(commit).parent_ids) or 1):
            own = own.intersection(changed_files(repository, commit, folders.__contains__, parent))
        yield from ((commit, path) for path in own)
