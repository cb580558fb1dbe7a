"""What a tuning was made from. Its figures belong to that state of the sources, flags, compiler and machine."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from compilers.tuner import Tuner
from corpus.fetch import file_sha256
from corpus.tree import files_of, is_built, settings
from corpus.units import SOURCE_SUFFIXES
from timing.machine import machine

_SOURCE = "source"
_COMPILED = {*SOURCE_SUFFIXES, ".rs", ".java", ".jar"}


class Inputs(BaseModel):
    """`manifest` is the way to it from the tuned folder. `code` is a hash of the plain program's machine code.

    `built` has the objects and libraries among the files. They may be inputs or left-overs, which only `code` tells.
    """

    manifest: str
    tuned_manifest: str
    build: dict[str, Any]
    run: dict[str, Any] | list[dict[str, Any]]
    files: dict[str, str]
    built: dict[str, str]
    compiler: str
    machine: str
    code: str | None = None

    def changed_files(self, now: "Inputs") -> list[str]:
        """A new file counts if it could be compiled. Another release in [source] is an edit like any other."""
        new = [name for name in now.files if name not in self.files and Path(name).suffix in _COMPILED]
        new += [f"[{_SOURCE}]"] * (self.build.get(_SOURCE) != now.build.get(_SOURCE))
        return sorted([*new, *(name for name, digest in self.files.items() if now.files.get(name) != digest)])

    def changed_libraries(self, now: "Inputs") -> list[str]:
        return sorted(name for name, digest in self.built.items() if now.built.get(name, digest) != digest)

    def changed_settings(self, now: "Inputs") -> list[str]:
        return sorted(key for key in {*self.build, *now.build} - {_SOURCE} if self.build.get(key) != now.build.get(key))

    def is_same_state(self, now: "Inputs") -> bool:
        same = all(getattr(self, name) == getattr(now, name) for name in ("build", "run", "compiler", "machine"))
        return same and not self.changed_files(now)


def inputs_of(tuners: Sequence[Tuner], folder: Path, ours: set[str]) -> Inputs:
    """`ours` names the files that the tuned folder has from Forkwise."""
    manifest = tuners[0].manifest
    stated, tuned = settings(manifest), {folder.resolve() / name for name in ours}
    files = {name: path for name, path in files_of(manifest).items() if path not in tuned}
    hashes = {name: file_sha256(path)[:16] for name, path in files.items()}
    read = {os.path.normpath(word) for run in manifest.runs for word in (*run.train, *run.validation, run.stdin or "")}
    built = {name for name, path in files.items() if name not in read and is_built(path)}
    return Inputs(
        manifest=os.path.relpath(manifest.path, folder.resolve()),
        tuned_manifest=str(manifest.path),
        build={**stated["build"], _SOURCE: stated[_SOURCE]},
        run=stated["run"],
        files={name: digest for name, digest in hashes.items() if name not in built},
        built={name: digest for name, digest in hashes.items() if name in built},
        compiler="; ".join(tuner.toolchain.identity for tuner in tuners),
        machine=machine(),
    )
