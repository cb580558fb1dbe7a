"""Moves a configured tree. CMake, Meson and configure write the paths of the tree and of the compiler into it."""

import json
import os
from pathlib import Path

_RECORD = "relocation.json"


def record(folder: Path, origin: Path) -> None:
    """Notes which files in the folder name the `origin`, where it lay when they were written."""
    old = os.fsencode(origin)
    naming = [
        str(path.relative_to(folder))
        for path in (folder / "tree").rglob("*")
        if (path.is_symlink() or path.is_file()) and old in _contents(path)
    ]
    (folder / _RECORD).write_text(json.dumps({"origin": str(origin), "files": naming}))


def relocate(recorded: Path, folder: Path) -> None:
    """The folder has a copy of the recorded tree. The files keep their dates, so nothing is configured again."""
    found = json.loads((recorded / _RECORD).read_text())
    old, new = os.fsencode(found["origin"]), os.fsencode(folder.resolve())
    for path in (folder / name for name in found["files"]):
        data, status = _contents(path), path.lstat()
        # A binary file must keep its offsets, and more slashes do not change a path.
        same_length = new.rjust(len(old), b"/")
        if b"\0" in data and len(same_length) > len(old):
            continue
        moved = data.replace(old, same_length if b"\0" in data else new)
        is_link = path.is_symlink()
        path.unlink()
        if is_link:
            path.symlink_to(os.fsdecode(moved))
        else:
            path.write_bytes(moved)
            path.chmod(status.st_mode)
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _contents(path: Path) -> bytes:
    return os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()
