"""A build of native code in a folder of its own: its shell commands, its failures, and what it made."""

import os
import shutil
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from compilers import relocation
from compilers.native import CCompiler, digest
from corpus.errors import ProgramError
from corpus.manifest import Manifest
from timing import process
from timing.cores import Cores
from timing.tree import Tree, is_library

ShellKey = Literal["setup", "command"]


@dataclass(frozen=True)
class NativeBuild(ABC):
    toolchain: CCompiler
    cores: Cores
    manifest: Manifest
    sources: Tree
    folder: Path = field(kw_only=True)
    limits: process.Limits = field(default_factory=process.Limits, kw_only=True)

    @property
    @abstractmethod
    def label(self) -> str:
        """What messages call it."""

    @abstractmethod
    def run_shell(self, key: ShellKey, tree: Tree) -> float:
        """Runs that key of [build] with this build's compilers. Gives the processor time that it took."""

    @property
    def tree(self) -> Tree:
        """The files that the compiler and the workloads see. A command may write to them, so it gets a copy."""
        return self.sources.moved_to(self.folder / "tree") if self.manifest.build.command else self.sources

    @property
    def exe(self) -> Path:
        """The executable, or the library that stands for it."""
        name = self.tree.main_product(self.manifest)
        return self.tree.root / name if name else self.folder / "program"

    def copy_sources(self) -> None:
        shutil.copytree(self.sources.top, self.tree.top, symlinks=True)
        if self.manifest.build.setup:
            relocation.relocate(self.sources.top.parent, self.folder)

    def code_bytes(self, exe: Path | None = None) -> int:
        """The size of the linked program's machine code."""
        rows = (line.split() for line in self._inspect(exe or self.exe, "size", "-A").splitlines())
        return sum(int(row[1]) for row in rows if row and row[0].startswith(".text"))

    def code_and_data(self, exe: Path) -> bytes:
        image, sections = self.folder / "image", (f"--only-section={name}" for name in (".text", ".rodata", ".data"))
        with self.cores.one():
            finished = process.run([self.toolchain.binutil("objcopy"), "-O", "binary", *sections, exe, image])
        self._checked(finished, f"reading {exe.name} as an executable")
        return image.read_bytes()

    def symbol_sizes(self, prefix: str, exe: Path | None = None) -> Counter[str]:
        """Static symbols with one name are added up."""
        sizes = Counter[str]()
        for row in map(str.split, self._inspect(exe or self.exe, "nm", "-S", "--defined-only").splitlines()):
            if len(row) == 4 and row[3].startswith(prefix):
                sizes[row[3]] += int(row[1], 16)
        return sizes

    def functions(self, exe: Path) -> int:
        """How many it defines. Several names for one address count once."""
        rows = (line.split() for line in self._inspect(exe, "nm", "--defined-only").splitlines())
        return len({row[0] for row in rows if len(row) > 2 and row[1] in "tTwW"})

    def functions_in(self, exe: Path, section: str) -> list[str]:
        """The names of those in this section."""
        rows = (line.split() for line in self._inspect(exe, "objdump", "--syms").splitlines())
        return sorted({row[-1] for row in rows if "F" in row[1:4] and section in row[2:5]})

    def symbols(self) -> set[str]:
        """Those that the program defines or imports."""
        listings = (self._inspect(self.exe, "nm", "-P", *table) for table in ([], ["--dynamic"]))
        return {line.split()[0].partition("@")[0] for listing in listings for line in listing.splitlines() if line}

    def _inspect(self, exe: Path, tool: str, *options: str) -> str:
        listing = self.folder / f"{tool}-{digest(str(exe))}.txt"
        with self.cores.one():
            finished = process.run([self.toolchain.binutil(tool), *options, exe], stdout=listing)
        self._checked(finished, f"reading {self.exe.name} as an executable")
        return listing.read_text(errors="replace")

    def _run(
        self, command: Sequence[str | Path], cwd: Path, env: Mapping[str, str], *, supervised: bool = False
    ) -> process.Finished:
        limits = self.limits
        return process.run(
            command, cwd=cwd, env=env, timeout=limits.seconds, memory=limits.memory, supervised=supervised
        )

    def _require_products(self) -> None:
        build, where = self.manifest.build, f"{self.manifest.path}: [build] command"
        if build.library and not self.tree.libraries(self.manifest):
            made = [os.path.relpath(path, self.tree.root) for path in self.tree.products() if is_library(path)]
            raise ProgramError(
                f"{where} succeeded but made no shared library that matches library {build.library[0]!r}."
                + f" It made {', '.join(made[:5])}." * bool(made)
            )
        if not self.exe.is_file():
            raise ProgramError(f"{where} succeeded but did not make exe {build.exe!r}.")

    def _checked(self, finished: process.Finished, what: str, advice: str | None = None) -> process.Finished:
        if finished.ok:
            return finished
        log = self.sources.evidence(f"{self.manifest.name}-{digest(finished.output)[:8]}.log")
        log.write_text(finished.output)
        raise ProgramError(
            f"{self.manifest.path}: {what} {finished.ending()} in the {self.label} build:{finished.excerpt()}"
            f"\n  The whole log is in {log}" + (f"\n  Note that {advice}" if advice else "")
        )
