"""Files that people also edit."""

import os
import shutil
from pathlib import Path

from glasslog.errors import ConfigError


def state_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state", "glasslog")


def read_text(file: Path) -> str:
    """Empty if there is no such file."""
    try:
        return file.read_bytes().decode("utf-8-sig") if file.exists() else ""
    except UnicodeDecodeError:
        raise ConfigError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None


def replace_text(file: Path, text: str, like: str) -> None:
    """Whole or not at all, with the permissions that the file had and the line ends of `like`."""
    file = file.resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    staged = file.with_name(f".{file.name}.glasslog")
    staged.touch()
    if file.exists():
        shutil.copymode(file, staged)
    staged.write_text(text, encoding="utf-8", newline="\r\n" if "\r\n" in like else "\n")
    staged.replace(file)
