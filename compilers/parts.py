"""Puts the files that tuned flags name into a folder.

Each name has a hash of the contents, so that compiler caches see new contents as new flags.
"""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from compilers.native import digest
from compilers.options import Setting

HASHED = re.compile(r"[a-z][\w.-]*-[0-9a-f]{20}(\.\w+)?")


def place(source: Path, target: Path, *, copies: bool) -> Path:
    """A link, or else a copy that outlasts Forkwise's cache."""
    if copies and source.is_dir():
        return shutil.copytree(source, target, dirs_exist_ok=True)
    target.unlink(missing_ok=True)
    if copies:
        shutil.copy(source, target)
    else:
        target.symlink_to(source)
    return target


def header_flags(settings: Iterable[Setting], folder: Path) -> list[str]:
    """They put the settings' headers before the system's own."""
    if not (texts := {name: text for setting in settings for name, text in setting.headers.items()}):
        return []
    headers = folder / f"headers-{digest(*texts.values())}"
    for name, text in texts.items():
        (headers / name).parent.mkdir(parents=True, exist_ok=True)
        (headers / name).write_text(text)
    return [f"-isystem{headers}"]


def named_in(text: str, folder: Path) -> list[str]:
    """The placed files that the text leads to, by their paths from the folder."""
    named = [path for path in folder.iterdir() if HASHED.fullmatch(path.name) and path.stem in text]
    files = (file for path in named for file in (path, *path.rglob("*")) if file.is_file())
    return [str(file.relative_to(folder)) for file in files]
