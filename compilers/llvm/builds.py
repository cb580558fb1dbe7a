"""Compiles and links a user's program with clang, from a file list, a compile database or a command."""

import os
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from compilers.llvm import wrappers
from compilers.llvm.toolchain import Toolchain
from corpus.errors import ProgramError
from corpus.manifest import Manifest
from corpus.units import Unit, compile_units
from timing import process
from timing.cores import Cores
from timing.tree import Tree

# One section a function lets the linker shuffle the layout without changing the code.
COMMON_FLAGS = ("-ffunction-sections",)


@dataclass(frozen=True)
class Variant:
    """How a build differs from the plain one. `label` is for messages."""

    label: str = "plain"
    flags: Sequence[str] = ()
    libraries: Sequence[Path] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    link_flags: Sequence[str] = ()


@dataclass(frozen=True)
class Build:
    """One variant of a program, built in `folder`."""

    toolchain: Toolchain
    cores: Cores
    manifest: Manifest
    sources: Tree
    variant: Variant
    folder: Path
    limits: process.Limits = field(default_factory=process.Limits)

    @property
    def tree(self) -> Tree:
        """The files that the compiler and the workloads see. A command may write to them, so it gets a copy."""
        return self.sources.moved_to(self.folder / "tree") if self.manifest.build.command else self.sources

    @property
    def exe(self) -> Path:
        name = self.manifest.build.exe
        return self.tree.root / name if name else self.folder / "program"

    def make(self, *, only: set[str] | None = None, rest_from: "Build | None" = None) -> None:
        """Compile and link. Units outside `only`, as the plugin names them, take their objects from `rest_from`."""

        def compile_or_reuse(step: int) -> None:
            if rest_from and only is not None and self.unit_name(units[step]) not in only:
                shutil.copyfile(rest_from.object(step), self.object(step))
            else:
                self.compile(step, units)

        units = self.units()
        process.in_parallel(compile_or_reuse, range(self.steps(units)))
        self.finish()

    def units(self) -> list[Unit]:
        return [] if self.manifest.build.command else compile_units(self.manifest, self.sources.root)

    @staticmethod
    def steps(units: Sequence[Unit]) -> int:
        """A command is one step, and otherwise each unit is."""
        return len(units) or 1

    def compile(self, step: int, units: Sequence[Unit]) -> float:
        """Run one step, and return the processor time that it took."""
        if not units:
            shutil.copytree(self.sources.top, self.tree.top, symlinks=True)
            return self._run_command()
        unit = units[step]
        command: list[str | Path] = [self._driver(unit.cxx), *unit.flags, *self._added_flags()]
        with self.cores.one():
            finished = self._run([*command, "-c", unit.source, "-o", self.object(step)], unit.directory)
        return self._checked(finished, f"compiling {unit.source}").cpu_seconds

    def finish(self) -> None:
        if not self.manifest.build.command:
            self.run_link(self.link(), self.exe)

    def layouts(self, seeds: Sequence[int]) -> list[Path]:
        """The program linked once for each seed, with its functions in a random order."""
        # Beside the executable, so that libraries that it finds through $ORIGIN are still found.
        targets = [self.exe.with_name(f"{self.exe.name}.layout{seed}") for seed in seeds]
        link = self.link()
        process.in_parallel(lambda pair: self.run_link(link, *pair), zip(targets, seeds, strict=True))
        return targets

    def link(self) -> wrappers.Link:
        """A command's link alone is repeated. Running all of it again might do nothing, or undo the first run."""
        units, build = self.units(), self.manifest.build
        if build.command:
            recorded = wrappers.link_of(self.folder, self.exe)
            assert recorded
            return replace(recorded, output=self.exe)
        words: list[str | Path] = [self._driver(any(unit.cxx for unit in units)), "-Qunused-arguments"]
        words += [*map(self.object, range(len(units))), *build.flags, *build.libs, *self.link_flags()]
        return wrappers.Link(self.sources.root, list(map(str, words)), self.exe)

    def run_link(self, link: wrappers.Link, target: Path, layout: int | None = None) -> None:
        shuffle = [] if layout is None else ["-fuse-ld=lld", f"-Wl,--shuffle-sections=.text*={layout}"]
        with self.cores.one():
            finished = self._run([*link.command, *shuffle, "-o", target], link.directory)
        repeating = "repeating the link of [build] command, whose objects must outlast it,"
        self._checked(finished, repeating if self.manifest.build.command else "linking")

    def code_bytes(self, exe: Path | None = None) -> int:
        """The size of the linked program's machine code."""
        rows = (line.split() for line in self._inspect(exe or self.exe, "llvm-size", "-A").splitlines())
        return sum(int(row[1]) for row in rows if row and row[0].startswith(".text"))

    def symbol_sizes(self, prefix: str, exe: Path | None = None) -> Counter[str]:
        """Static symbols with one name are added up."""
        sizes = Counter[str]()
        for row in map(str.split, self._inspect(exe or self.exe, "llvm-nm", "-S", "--defined-only").splitlines()):
            if len(row) == 4 and row[3].startswith(prefix):
                sizes[row[3]] += int(row[1], 16)
        return sizes

    def functions(self, exe: Path) -> int:
        """How many it defines. Several names for one address count once."""
        rows = (line.split() for line in self._inspect(exe, "llvm-nm", "--defined-only").splitlines())
        return len({row[0] for row in rows if len(row) > 2 and row[1] in "tTwW"})

    def symbols(self) -> set[str]:
        """Those that the program defines or imports."""
        listings = (self._inspect(self.exe, "llvm-nm", "-j", *table) for table in ([], ["--dynamic"]))
        return {line.partition("@")[0] for listing in listings for line in listing.splitlines()}

    def _inspect(self, exe: Path, tool: str, *options: str) -> str:
        listing = self.folder / f"{tool}.txt"
        with self.cores.one():
            finished = process.run([self.toolchain.tool(tool), *options, exe], stdout=listing)
        self._checked(finished, f"reading {self.exe.name} as an executable")
        return listing.read_text(errors="replace")

    def unit_name(self, unit: Unit) -> str:
        path = os.path.normpath(unit.directory.resolve() / unit.source)
        return path.removeprefix(f"{self.tree.top.resolve()}/")

    def object(self, step: int) -> Path:
        return self.folder / f"{step}.o"

    def _driver(self, cxx: bool) -> Path:
        return self.toolchain.clangxx if cxx else self.toolchain.clang

    def _added_flags(self) -> list[str]:
        # __FILE__ must not tell one build's folder from another's.
        return [*COMMON_FLAGS, f"-fmacro-prefix-map={self.tree.top}=.", *self.variant.flags]

    def link_flags(self) -> list[str]:
        flags = ["-fuse-ld=lld", *self.variant.link_flags]
        for library in self.variant.libraries:
            flags += ["-Xlinker", str(library), "-pthread"]
        return flags

    def _run(self, command: Sequence[str | Path], cwd: Path, env: Mapping[str, str] | None = None) -> process.Finished:
        return process.run(
            command, cwd=cwd, env=env or self.variant.env, timeout=self.limits.seconds, memory=self.limits.memory
        )

    def _run_command(self) -> float:
        build = self.manifest.build
        flags, libs = " ".join(build.flags), " ".join(build.libs)
        env = {"CFLAGS": flags, "CXXFLAGS": flags, "LDLIBS": libs, "LIBS": libs, **self.variant.env}
        env |= wrappers.install(self.folder, self.toolchain, [*self._added_flags(), *self.link_flags()])
        with self.cores.all():
            finished = self._run(["sh", "-c", str(build.command)], self.tree.root, env)
        self._checked(finished, f"[build] command `{build.command}`")
        if not self.exe.is_file():
            raise ProgramError(f"{self.manifest.path}: [build] command succeeded but did not make exe {build.exe!r}.")
        if not wrappers.link_of(self.folder, self.exe):
            raise ProgramError(
                f"{self.manifest.path}: [build] command linked nothing with $CC or $CXX. Make it use them."
            )
        return finished.cpu_seconds

    def _checked(self, finished: process.Finished, what: str) -> process.Finished:
        if not finished.ok:
            raise ProgramError(
                f"{self.manifest.path}: {what} {finished.ending()} in the {self.variant.label} build:"
                f"{finished.excerpt()}"
            )
        return finished
