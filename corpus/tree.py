"""A program's files: their hash, and a private copy to build in."""

import hashlib
import json
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from corpus.errors import ProgramError
from corpus.fetch import file_sha256
from corpus.inventory import Inventory
from corpus.manifest import UPSTREAM, Manifest
from corpus.upstream import unpacked_upstream

_BUILT_SUFFIXES = frozenset({".o", ".obj", ".lo", ".a", ".so"})
# Objects, programs, archives and precompiled headers.
_BUILT_MAGIC = (b"\x7fELF", b"!<arch>\n", b"BC\xc0\xde", b"CPCH", b"gpch")
# The date of such files in a copy. They must look old, or make would use them instead of calling our compiler.
LEFT_OVER_TIME = 1
_JAVA_KEYS = ("class_path", "main", "jvm_flags", "calls")
# The first release had none of these keys, and another default for the time-out.
_LATER_KEYS, _FIRST_TIMEOUT = ("status", "name", "server", "ignore", "metric", "setup", "library", "compiler"), 60.0


def source_key(manifest: Manifest) -> str:
    """A sha256 of all that decides the build and the workloads. Downloads nothing."""
    digest = hashlib.sha256(
        json.dumps([settings(manifest), "flags" in manifest.build.model_fields_set], sort_keys=True).encode()
    )
    with _as_program_error(manifest):
        for name, path in files_of(manifest).items():
            executable = bool(path.stat().st_mode & stat.S_IXUSR)
            digest.update(json.dumps([name, executable, file_sha256(path)]).encode())
    return digest.hexdigest()


def settings(manifest: Manifest) -> dict[str, Any]:
    """What the manifest says of the build and the workloads."""
    stated = manifest.model_dump(mode="json", exclude={"path", "description", "licence"})
    # A key that a manifest does not use must not change the keys under which its results are stored.
    if manifest.learning.action_share == 1:
        del stated["learning"]["action_share"]
    if manifest.build.compiler in ("clang", "jvm"):
        del stated["build"]["compiler"]
    if manifest.source and not manifest.source.maven:
        del stated["source"]["maven"]
    java = () if manifest.build.is_java else _JAVA_KEYS

    def used(table: dict[str, Any]) -> dict[str, Any]:
        return {k: v for k, v in table.items() if k not in (*java, "memory") and (v or k not in _LATER_KEYS)}

    runs = [
        used(table) | ({} if "timeout" in run.model_fields_set else {"timeout": _FIRST_TIMEOUT})
        for table, run in zip(stated["run"], manifest.runs, strict=True)
    ]
    # The first release gave such a command an empty CFLAGS, where it now gets none.
    own_flags = {"own_flags": True} if manifest.build.command and not manifest.build.flags else {}
    return stated | {"build": used(stated["build"]) | own_flags, "run": runs[0] if len(runs) == 1 else runs}


def tree_key(top: Path) -> str:
    """A sha256 of the files in a copy."""
    files = sorted(path for path in top.rglob("*") if path.is_file())
    listed = [[str(path.relative_to(top)), os.access(path, os.X_OK), file_sha256(path)] for path in files]
    return hashlib.sha256(json.dumps(listed).encode()).hexdigest()


def files_of(manifest: Manifest) -> dict[str, Path]:
    """By their paths from the manifest's folder."""
    with _as_program_error(manifest):
        inventory = Inventory(manifest)
        files = [path for path in inventory.copied | inventory.in_place if path.is_file()]
    return dict(sorted((os.path.relpath(path, manifest.path.parent), path) for path in files))


def lay_out(manifest: Manifest, dest: Path, downloads: Path) -> Path:
    """Copy the program into the empty folder `dest`, and return the copy of the manifest's folder."""
    folder = manifest.path.parent
    with _as_program_error(manifest):
        paths = Inventory(manifest).copied
        exe_folder = os.path.normpath(
            (folder / (manifest.build.exe or min(manifest.build.library, default="exe"))).parent
        )
        top = Path(os.path.commonpath([exe_folder, *paths]))
        for path in sorted(paths):
            _copy(path, dest / path.relative_to(top))
        root = dest / folder.relative_to(top)
        if manifest.source:
            if (root / UPSTREAM).exists():
                raise ProgramError(
                    f"{manifest.path}: [source] is unpacked as {UPSTREAM}/, but {folder / UPSTREAM} exists. Rename it."
                )
            shutil.copytree(unpacked_upstream(manifest, manifest.source, downloads), root / UPSTREAM)
        # A build command may yet make the file.
        for index, run in enumerate(manifest.runs):
            if run.stdin and not (manifest.build.command or manifest.build.setup or (root / run.stdin).exists()):
                raise ProgramError(
                    f"{manifest.where(index)} stdin {run.stdin!r} does not exist. Give it relative to the manifest."
                )
    return root


def is_built(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith(_BUILT_MAGIC)


def _copy(path: Path, target: Path) -> None:
    if path.is_dir():
        target.mkdir(parents=True, exist_ok=True)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, target)
    status = path.stat()
    target.chmod(0o755 if status.st_mode & stat.S_IXUSR else 0o644)
    mtime = LEFT_OVER_TIME if path.suffix in _BUILT_SUFFIXES or is_built(path) else status.st_mtime
    os.utime(target, (mtime, mtime))


@contextmanager
def _as_program_error(manifest: Manifest) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ProgramError(
            f"{manifest.path}: cannot read or copy the program's files: {error}. Check permissions and free space."
        ) from error
