"""`glasslog plan`: what would become public, worked out as the publisher would."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from glasslog.config import Config
from glasslog.globs import Globs
from glasslog.ledger.chain import Ledger
from glasslog.limits import MAX_DEPTH
from glasslog.manifest import Manifest
from glasslog.objects import Json, Objects
from glasslog.public_text import printable
from glasslog.repo.repository import Repository, subtree
from glasslog.repo.source import Source
from glasslog.store import open_store
from glasslog.store.folder import FolderStore
from glasslog.urls import UrlSpace
from glasslog_publisher.draft import draft_of
from glasslog_publisher.lfs import Lfs
from glasslog_publisher.scan import Scan


def make_plan(config: Config, name: str) -> Json:
    site = config.sites[name]
    withdrawn = Ledger(open_store(config, name), name).head().withdrawn_blobs
    with TemporaryDirectory(prefix="glasslog-plan-") as folder:
        store = FolderStore(Path(folder, "store"))
        source = Source(site, open_store(config, name), Path(folder, "clone.git"), keeps=False)
        public = source.ask_forge()
        source.fetch([], None, poll=True)
        repository = Repository(source.clone.path)
        with store.batch() as batch:
            objects = Objects(store, batch)
            lfs = Lfs(source.remote, repository, Manifest(objects))
            scan, rule_files, problems = draft_of(
                site, lfs, objects, Scan(), time.time(), withdrawn
            )
        space = UrlSpace(Manifest(objects, scan.manifest), site.root)
        paths = sorted(path for path, _ in space.manifest.files())
        return {
            "site": name,
            "commit": repository.tip,
            "public": [
                {"path": path, "url": None if site.site_url else space.url_of(path)}
                for path in paths
            ],
            "held": [
                {"path": printable(path or "/"), "reason": f"It {hold.reason}."}
                for path, hold in sorted(scan.held.items())
                if path not in rule_files.paths and not hold.refuses
            ],
            "not_selected": _not_selected(repository, Globs(site.publish), rule_files.paths),
            "disclosed": site.disclose if site.disclose is not None else ["**"] * public,
            "rules": rule_files.paths,
            "ignored_headers": sorted(rule_files.ignored_headers),
            "problems": list(map(str, problems)),
        }


def _not_selected(repository: Repository, publish: Globs, rules: list[str]) -> list[str]:
    """Whole folders where nothing in them is selected, and otherwise files."""
    left, folders = [], [("", repository.commit(repository.tip).tree_id)]
    while folders:
        prefix, tree = folders.pop()
        for name, _, entry in repository.differences(None, tree):
            path = prefix + name
            if (inner := subtree(entry)) is None:
                left += [path] if not publish.match(path) and path not in rules else []
            elif not publish.reach(path):
                left.append(f"{path}/")
            elif not name.startswith(".") and path.count("/") < MAX_DEPTH:
                folders.append((f"{path}/", inner))
    return sorted(map(printable, left))


def describe(plan: Json) -> str:
    disclosed = ", ".join(plan["disclosed"])
    sections = {
        "Public": [f"{each['path']}  {each['url'] or ''}" for each in plan["public"]],
        "Held back": [f"{each['path']}  {each['reason']}" for each in plan["held"]],
        "Private, since `publish` does not select them": plan["not_selected"],
        "Obeyed, and not served": plan["rules"],
        "Headers that are ignored, since Glasslog sets them": plan["ignored_headers"],
        "Problems, for which this commit would be refused": plan["problems"],
    }
    lines = [f"{plan['site']} at {plan['commit'][:7]}"]
    for title, items in sections.items():
        if items or title == "Public":
            lines += [
                "",
                f"{title} ({len(items):,})",
                *(f"  {printable(item).rstrip()}" for item in items),
            ]
    words = f"a public file, or one in `disclose` ({disclosed})" if disclosed else "a public file"
    return "\n".join(
        [*lines, "", f"A commit's subject and author are public if it changed {words}."]
    )
