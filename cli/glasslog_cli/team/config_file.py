"""Changes one site's settings in `glasslog.toml`, and keeps all else as it was written."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from glasslog.private_files import make_private_folder
from glasslog_cli.user_files import read_text, replace_text


def update_site(file: Path, name: str, settings: Mapping[str, object]) -> None:
    """None removes a key."""
    text = read_text(file)
    document: Any = tomlkit.parse(text.replace("\r\n", "\n"))
    site = document.setdefault("sites", tomlkit.table(is_super_table=True)).setdefault(name, {})
    for key, value in settings.items():
        if isinstance(value, Path):
            value = _from_folder(value, file.absolute().parent)
        if value is None:
            site.pop(key, None)
        elif site.get(key) != value:
            site[key] = value
    replace_text(file, tomlkit.dumps(document), like=text)


def write_secret(file: Path, secret: str) -> None:
    make_private_folder(file.parent)
    file.touch(0o600)
    replace_text(file, f"{secret}\n", like="")


def _from_folder(path: Path, folder: Path) -> str:
    path = Path(os.path.abspath(path))  # noqa: PTH100 (`resolve` would also follow links)
    return str(path.relative_to(folder) if path.is_relative_to(folder) else path)
