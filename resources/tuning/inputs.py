"""What a tuning was made from. Its figures belong to that state of the sources, flags, compiler and machine."""

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from compilers.llvm.toolchain import Toolchain
from corpus.fetch import file_sha256
from corpus.manifest import Manifest
from corpus.tree import files_of, settings
from corpus.units import SOURCE_SUFFIXES
from timing.machine import machine

# Objects, programs, archives and precompiled headers, which a build in the user's folder leaves there.
_BUILT = (b"\x7fELF", b"!<arch>\n", b"BC\xc0\xde", b"CPCH", b"gpch")


class Inputs(BaseModel):
    """`manifest` is the way to it from the tuned folder. `code` is a hash of the plain program's machine code."""

    manifest: str
    tuned_manifest: str
    build: dict[str, Any]
    run: dict[str, Any]
    files: dict[str, str]
    compiler: str
    machine: str
    code: str | None = None

    def changed_files(self, now: "Inputs") -> list[str]:
        """A new file counts if it could be compiled."""
        new = [name for name in now.files if name not in self.files and Path(name).suffix in SOURCE_SUFFIXES]
        return sorted([*new, *(name for name, digest in self.files.items() if now.files.get(name) != digest)])

    def changed_settings(self, now: "Inputs") -> list[str]:
        return sorted(key for key in {*self.build, *now.build} if self.build.get(key) != now.build.get(key))

    def is_same_state(self, now: "Inputs") -> bool:
        same = all(getattr(self, name) == getattr(now, name) for name in ("build", "run", "compiler", "machine"))
        return same and self.files.items() <= now.files.items() and not self.changed_files(now)


def inputs_of(manifest: Manifest, toolchain: Toolchain, folder: Path, ours: set[str]) -> Inputs:
    """`ours` names the files that the tuned folder has from Forkwise."""
    stated, tuned = settings(manifest), {folder.resolve() / name for name in ours}
    files = {name: path for name, path in files_of(manifest).items() if path not in tuned and not _is_built(path)}
    return Inputs(
        manifest=os.path.relpath(manifest.path, folder.resolve()),
        tuned_manifest=str(manifest.path),
        build={**stated["build"], "source": stated["source"]},
        run=stated["run"],
        files={name: file_sha256(path)[:16] for name, path in files.items()},
        compiler=toolchain.identity,
        machine=machine(),
    )


def _is_built(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith(_BUILT)
