"""Builds a program with GCC."""

import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from compilers.cc import wrappers
from compilers.cc.builds import CcBuild
from compilers.gcc.toolchain import Gcc
from corpus.clang_options import options_of
from corpus.units import SOURCE_SUFFIXES, is_cxx

_NOTES = "compilations"
_NOT_COMPILING = {"-E", "-S", "-M", "-MM", "-fsyntax-only"}


@dataclass(frozen=True)
class GccBuild(CcBuild):
    toolchain: Gcc

    # A makefile that calls gcc by name would not call the tuned folder's compiler either, so it must not reach ours.
    DRIVERS = ("forkwise-gcc", "forkwise-g++")

    def recording(self) -> "GccBuild":
        (self.folder / _NOTES).mkdir(exist_ok=True)
        return self

    def recorded(self) -> list[dict[str, Any]]:
        notes = sorted((self.folder / _NOTES).glob("*"), key=lambda path: path.stat().st_mtime_ns)
        return [entry for note in notes for entry in _entries(note)]

    def _script(self, cxx: bool, before: str = "") -> str:
        added = replace(self.variant.additions(), unoptimised=self.unoptimised)
        driver = self.toolchain.cxx if cxx else self.toolchain.cc
        if self.variant.tuned:
            added, driver = wrappers.Additions(), self.variant.tuned / ("c++" if cxx else "cc")
        if (notes := self.folder / _NOTES).is_dir():
            before += f'printf \'%s\\0\' "$(pwd)" {self.DRIVERS[cxx]} "$@" > {shlex.quote(str(notes))}/$$\n'
        added = replace(added, flags=[*added.flags, self.same_names])
        return wrappers.script(shlex.quote(str(driver)), added, before=before, is_clang=False)

    def _missing_cxx(self) -> str | None:
        missing = f"this machine has no {self.toolchain.cxx.name}. Install the package g++ or gcc-c++."
        return None if self.toolchain.cxx.exists() else missing


def _entries(note: Path) -> Iterator[dict[str, Any]]:
    """One for each source of the command."""
    directory, driver, *words = map(os.fsdecode, note.read_bytes().split(b"\0")[:-1])
    options = list(options_of(words))
    names = {option.name for option in options if not option.passed_by}
    flags = [word for option in options if option.name[:1] in "-@" or option.passed_by for word in option.words]
    output = next((option.value or option.name[2:] for option in options if option.name.startswith("-o")), None)
    for source in (o.name for o in options if o.name in names and Path(o.name).suffix in SOURCE_SUFFIXES):
        if source[0] != "-" and not names & _NOT_COMPILING:
            # A command that also links keeps no object.
            made = (output or f"{Path(source).stem}.o") if "-c" in names else f"{source}.{note.name}.o"
            language = ["-xc++"] * (is_cxx(source, flags, driver) and Path(source).suffix.lower() != ".s")
            arguments = [driver, *language, *flags, source]
            yield {"directory": directory, "file": source, "output": made, "arguments": arguments}
