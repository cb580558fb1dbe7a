"""Finds the system's GCC, and asks it which flags it has."""

import functools
import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from compilers.errors import ToolchainError
from timing import process

OLDEST = 12
_WAY_OUT = (
    f"Install GCC {OLDEST} or later (the packages gcc and g++ on Debian and Ubuntu, or gcc and gcc-c++ on Fedora), or"
    " set FORKWISE_GCC to one."
)


@dataclass(frozen=True)
class Gcc:
    """`identity` is GCC's own version line, which names the exact build."""

    cc: Path
    version: str
    identity: str

    @property
    def name(self) -> str:
        return f"gcc {self.version}"

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0])

    @property
    def cxx(self) -> Path:
        return self.cc.with_name("g++".join(self.cc.name.rsplit("gcc", 1)))

    def binutil(self, name: str) -> Path:
        return Path(name)


def find() -> Gcc:
    named = os.environ.get("FORKWISE_GCC")
    if not (path := shutil.which(named or "gcc")):
        raise ToolchainError(f"{f'FORKWISE_GCC: {named}' if named else 'gcc'} is not found. {_WAY_OUT}")
    return _inspected(Path(path).absolute())


@functools.cache
def _inspected(path: Path) -> Gcc:
    about, version = (
        process.run([path, option], env={"LC_ALL": "C"}).output for option in ("--version", "-dumpfullversion")
    )
    banner, found = about.partition("\n")[0], re.fullmatch(r"(\d+)\.[\d.]+", version.strip())
    if not (found and "Free Software Foundation" in about and "gcc" in path.name and int(found[1]) >= OLDEST):
        raise ToolchainError(f"{path} is {banner!r}, which Forkwise does not support. {_WAY_OUT}")
    if not shutil.which("objcopy"):
        raise ToolchainError("this machine has no objcopy. Install the package binutils.")
    return Gcc(path, found[0], banner.partition(" ")[2])


@functools.cache
def listed(gcc: Gcc, *flags: str) -> dict[str, str]:
    """Each flag and parameter that it has, with its state under these flags."""
    kinds = (f"--help={kind}" for kind in ("optimizers", "params", "target", "common"))
    with tempfile.NamedTemporaryFile() as listing:
        process.run([gcc.cc, "-Q", *flags, *kinds], stdout=Path(listing.name), env={"LC_ALL": "C"})
        rows = re.findall(r"^  (-[\w+-]+(?:=[\w-]+(?==))?)\S*[ \t]*(.*)", Path(listing.name).read_text(), re.MULTILINE)
    return {name: state.strip() for name, state in reversed(rows)}
