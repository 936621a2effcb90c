"""What of a signed version may still be served."""

from dataclasses import dataclass

from glasslog.globs import Globs
from glasslog.manifest import File, Manifest, Screened
from glasslog.objects import Objects


@dataclass(frozen=True)
class Screen:
    withdrawn: frozenset[str]
    publish: Globs | None = None
    """For a pinned version, which may be from when more was published."""

    def __call__(self, path: str, file: File) -> bool:
        return file.blob not in self.withdrawn and (not self.publish or self.publish.match(path))

    def over(self, objects: Objects, root: str | None) -> Manifest:
        hides = self.withdrawn or self.publish
        return Screened(objects, root, self) if hides else Manifest(objects, root)
