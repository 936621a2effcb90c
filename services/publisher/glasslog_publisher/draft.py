"""What a commit would be as a version: its files, its rules, and all that is wrong with it."""

from typing import NamedTuple

from glasslog.config import Site
from glasslog.errors import LimitError
from glasslog.globs import Globs
from glasslog.hosting import Rules
from glasslog.manifest import Manifest
from glasslog.objects import Objects
from glasslog_publisher import gate
from glasslog_publisher.gate import Problem, RefusedError, RuleFiles
from glasslog_publisher.lfs import Lfs
from glasslog_publisher.scan import Scan, scan_tip


class Draft(NamedTuple):
    scan: Scan
    rule_files: RuleFiles
    problems: list[Problem]


def draft_of(
    site: Site, lfs: Lfs, objects: Objects, last: Scan, now: float, withdrawn: frozenset[str]
) -> Draft:
    """Raises only if there are too many files even to look at."""
    repository, is_served = lfs.repository, not site.site_url
    rule_files = (
        gate.read_rules(repository, site.root) if is_served else RuleFiles(Rules(), [], [], set())
    )
    try:
        scan = scan_tip(repository, objects, Globs(site.publish), last, now, lfs, withdrawn)
    except LimitError as error:
        raise RefusedError(
            repository.tip, [Problem("The site", str(error)), *rule_files.problems]
        ) from None
    problems = list(rule_files.problems)
    if is_served:
        problems += gate.contested_urls(Manifest(objects, scan.manifest), site.root)
        problems += gate.passed_limits(scan.held)
    if site.mirror_dir:
        problems += gate.unmirrorable(lfs.live, Manifest(objects, scan.manifest))
    return Draft(scan, rule_files, problems)
