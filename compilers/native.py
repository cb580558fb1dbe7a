"""Builds Forkwise's own C and C++ into the user's cache, each file named by the hash of its inputs."""

import hashlib
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from filelock import FileLock

from compilers.errors import ToolchainError
from timing import process
from timing.cores import Cores
from warehouse import locations

WARNINGS = ("-Wall", "-Wextra", "-Werror")


class CCompiler(Protocol):
    """It builds Forkwise's own C, and its tools read programs. `identity` names its exact build."""

    @property
    def identity(self) -> str: ...

    @property
    def cc(self) -> Path: ...

    def binutil(self, name: str) -> Path:
        """Such as "nm" or "ar"."""


def digest(*parts: str | bytes | Path) -> str:
    """Hash texts, and files by their contents."""
    total = hashlib.sha256()
    for part in parts:
        data = part.read_bytes() if isinstance(part, Path) else part.encode() if isinstance(part, str) else part
        total.update(hashlib.sha256(data).digest())
    return total.hexdigest()[:20]


def with_settings(name: str, settings: Sequence[str]) -> str:
    """The name of a toolchain whose results also depend on these variables of the user's."""
    return f"{name} with settings {digest(*settings)[:8]}" if settings else name


def numbered_folders(scratch: Path) -> Callable[[], Path]:
    """Each call makes a new folder. The names are of one length, in case a path ends up in the program."""
    numbers = itertools.count()

    def make() -> Path:
        (folder := scratch / f"{next(numbers):06}").mkdir()
        return folder

    return make


def files_in(*folders: Path, suffixes: Iterable[str]) -> list[Path]:
    return sorted(path for folder in folders for suffix in suffixes for path in folder.glob(f"*{suffix}"))


@dataclass(frozen=True)
class BuildCache:
    """Files that are built once, and then shared by all runs on this machine."""

    folder: Path
    subfolder: str = "native"

    @property
    def cores(self) -> Cores:
        return Cores(self.folder / "cores")

    def made(self, name: str, make: Callable[[Path], None]) -> Path:
        """The cached file of this name, which `make` writes if it is not there yet or has lost its end."""
        target = self.folder / self.subfolder / name
        receipt = Path(f"{target}.size")

        def is_whole() -> bool:
            return target.exists() and receipt.exists() and receipt.read_text() == str(target.stat().st_size)

        if is_whole():
            return target
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not is_whole():
                draft = target.with_name(f"draft-{target.name}")
                draft.unlink(missing_ok=True)
                make(draft)
                draft.replace(target)
                receipt.write_text(str(target.stat().st_size))
        return target

    def run(self, command: Sequence[str | Path], purpose: str) -> None:
        with self.cores.one():
            finished = process.run(command)
        if not finished.ok:
            raise ToolchainError(
                f"cannot {purpose}: {command[0]} {finished.ending()}.{finished.excerpt()}\n"
                "  Check the toolchain with `forkwise doctor`, or unset FORKWISE_LLVM to have one installed."
            )


def shared_cache() -> BuildCache:
    return BuildCache(locations.cache())
