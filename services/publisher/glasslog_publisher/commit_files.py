"""The files that a commit changed."""

from collections.abc import Callable, Iterator

from pygit2 import Oid

from glasslog_publisher import limits
from glasslog_publisher.repository import Repository, subtree


def changed_files(
    repository: Repository, commit: str, enter: Callable[[str], object], parent: int = 0
) -> Iterator[str]:
    """Against that one of its parents, and only in the folders that are worth entering."""
    current = repository.commit(commit)
    old_tree = repository.commit(current.parent_ids[parent]).tree_id if current.parent_ids else None
    folders: list[tuple[str, Oid | None, Oid | None]] = [("", old_tree, current.tree_id)]
    examined = 0
    while folders and examined <= limits.MAX_PATHS_EXAMINED:
        prefix, old, new = folders.pop()
        for name, before, after in repository.differences(old, new):
            path, examined = prefix + name, examined + 1
            if any(entry and subtree(entry) is None for entry in (before, after)):
                yield path
            trees = subtree(before), subtree(after)
            if trees != (None, None) and path.count("/") < limits.MAX_DEPTH and enter(path):
                folders.append((f"{path}/", *trees))
