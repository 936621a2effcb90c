"""Durable state: one store for each site, under `v1/sites/<site>/`."""

from glasslog.config import Config
from glasslog.store.base import Batch, Store
from glasslog.store.folder import FolderStore

__all__ = ["Batch", "Store", "open_store"]


def open_store(config: Config, site: str) -> Store:
    return FolderStore((config.store or config.data_dir / "store") / "v1" / "sites" / site)
