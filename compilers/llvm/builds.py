"""Compiles and links a user's program with clang, from a file list, a compile database or a command."""

import os
import shlex
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

from compilers.llvm import links, relocation, system, wrappers
from compilers.llvm.links import Link
from compilers.llvm.toolchain import Toolchain
from compilers.native import digest
from corpus.errors import ProgramError
from corpus.manifest import Manifest
from corpus.units import Unit, compile_units
from timing import process
from timing.cores import Cores
from timing.tree import Tree, is_library

# One section a function lets the linker shuffle the layout without changing the code.
COMMON_FLAGS = ("-ffunction-sections",)


def shuffling(seed: int) -> list[str]:
    return [f"-Wl,--shuffle-sections=.text*={seed}"]


@dataclass(frozen=True)
class Variant:
    """How a build differs from the plain one. `label` is for messages. `tuned` is a folder whose compilers build it."""

    label: str = "plain"
    flags: Sequence[str] = ()
    libraries: Sequence[Path] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    link_flags: Sequence[str] = ()
    exe_flags: Sequence[str] = ()
    exe_link_flags: Sequence[str] = ()
    needs_lld: bool = False
    tuned: Path | None = None

    def additions(self, own_flags: Sequence[str]) -> wrappers.Additions:
        """What a program with these flags of its own gets from the wrapper."""
        link = [*self.link_flags, *(word for path in self.libraries for word in ("-Xlinker", str(path), "-pthread"))]
        if is_lto := any(flag.startswith("-flto") for flag in (*own_flags, *self.flags)):
            # The linker then generates the code, so it needs LLVM's options too.
            link += [f"-Wl,-plugin-opt={word}" for flag, word in pairwise(self.flags) if flag == "-mllvm"]
        has_linker = any(flag.startswith(("-fuse-ld=", "--ld-path=")) for flag in own_flags)
        return wrappers.Additions(
            flags=[*COMMON_FLAGS, *self.flags],
            link=link,
            exe_flags=self.exe_flags,
            exe_link=self.exe_link_flags,
            needs_lld=self.needs_lld or (is_lto and not has_linker),
        )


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
    # Those that a command or a compile database gives, where they are known.
    own_flags: Sequence[str] = ()
    unoptimised: Sequence[str] = ()

    @property
    def tree(self) -> Tree:
        """The files that the compiler and the workloads see. A command may write to them, so it gets a copy."""
        return self.sources.moved_to(self.folder / "tree") if self.manifest.build.command else self.sources

    @property
    def exe(self) -> Path:
        """The executable, or the library that stands for it."""
        name = self.tree.main_product(self.manifest)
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
            seconds = self.run_command()
            self._require_products()
            return seconds
        unit = units[step]
        command: list[str | Path] = [*self._driver(unit.cxx), *unit.flags]
        with self.cores.one():
            finished = self._run([*command, "-c", unit.source, "-o", self.object(step)], unit.directory)
        return self._checked(
            finished, f"compiling {unit.source}", system.missing_cxx() if unit.cxx else None
        ).cpu_seconds

    def run_command(self) -> float:
        """In a new copy of the files. Gives the processor time that it took."""
        shutil.copytree(self.sources.top, self.tree.top, symlinks=True)
        if self.manifest.build.setup:
            relocation.relocate(self.sources.top.parent, self.folder)
        return self.run_shell("command", self.tree)

    def run_shell(self, key: Literal["setup", "command"], tree: Tree) -> float:
        """Runs that key of [build] with this build's compilers."""
        build = self.manifest.build
        text, flags, libs = getattr(build, key), " ".join(build.command_flags), " ".join(build.libs)
        stated = {"CFLAGS": flags, "CXXFLAGS": flags, "LDLIBS": libs, "LIBS": libs}
        env = {name: value for name, value in stated.items() if value or (flags and "LIBS" in name)}
        env |= {**self.variant.env, **self._install_wrappers(), **tree.environment(self.folder)}
        with self.cores.all():
            finished = self._run(["sh", "-c", "unset CFLAGS CXXFLAGS; " * (not flags) + text], tree.root, env)
        advice = system.missing_cxx() if "++" in finished.output else None
        return self._checked(finished, f"[build] {key} `{text}`", advice).cpu_seconds

    def finish(self) -> None:
        if not self.manifest.build.command:
            self.run_link(self.link(), self.exe)

    def layouts(self, seeds: Sequence[int]) -> list[Path]:
        """The program linked once for each seed, with its functions in a random order, where lld can do that."""
        link = self.link()
        return process.in_parallel(lambda s: self.relinked(link, f"layout{s}", shuffling(s)) or self.exe, seeds)

    def relinked(self, link: Link, suffix: str, flags: Sequence[str]) -> Path | None:
        """By lld with these flags, if that works."""
        # Beside the executable, so that libraries that it finds through $ORIGIN are still found.
        target = link.output.with_name(f"{link.output.name}.{suffix}")
        with suppress(ProgramError):
            self.run_link(link.adding(*wrappers.LLD, *flags), target)
            return target
        return None

    def link(self) -> Link:
        """A command's link alone is repeated. Running all of it again might do nothing, or undo the first run."""
        units, build = self.units(), self.manifest.build
        if build.command:
            recorded = links.link_of(self.folder, self.exe)
            assert recorded
            return replace(recorded, output=self.exe)
        lto = [flag for unit in units for flag in unit.flags if flag.startswith("-flto")][:1]
        words = ["-Qunused-arguments", *map(str, map(self.object, range(len(units)))), *lto, *build.flags, *build.libs]
        return Link(self.sources.root, any(unit.cxx for unit in units), words, self.exe)

    def run_link(self, link: Link, target: Path) -> None:
        with self.cores.one():
            finished = self._run([*self._driver(link.cxx), *link.words, "-o", target], link.directory)
        self._checked(finished, "linking")

    def code_bytes(self, exe: Path | None = None) -> int:
        """The size of the linked program's machine code."""
        rows = (line.split() for line in self._inspect(exe or self.exe, "llvm-size", "-A").splitlines())
        return sum(int(row[1]) for row in rows if row and row[0].startswith(".text"))

    def code_and_data(self, exe: Path) -> bytes:
        image, sections = self.folder / "image", (f"--only-section={name}" for name in (".text", ".rodata", ".data"))
        with self.cores.one():
            finished = process.run([self.toolchain.tool("llvm-objcopy"), "-O", "binary", *sections, exe, image])
        self._checked(finished, f"reading {exe.name} as an executable")
        return image.read_bytes()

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

    def functions_in(self, exe: Path, section: str) -> list[str]:
        """The names of those in this section."""
        rows = (line.split() for line in self._inspect(exe, "llvm-objdump", "--syms").splitlines())
        return sorted({row[-1] for row in rows if "F" in row[1:4] and section in row[2:5]})

    def symbols(self) -> set[str]:
        """Those that the program defines or imports."""
        listings = (self._inspect(self.exe, "llvm-nm", "-j", *table) for table in ([], ["--dynamic"]))
        return {line.partition("@")[0] for listing in listings for line in listing.splitlines()}

    def _inspect(self, exe: Path, tool: str, *options: str) -> str:
        listing = self.folder / f"{tool}-{digest(str(exe))}.txt"
        with self.cores.one():
            finished = process.run([self.toolchain.tool(tool), *options, exe], stdout=listing)
        self._checked(finished, f"reading {self.exe.name} as an executable")
        return listing.read_text(errors="replace")

    def unit_name(self, unit: Unit) -> str:
        path = os.path.normpath(unit.directory.resolve() / unit.source)
        return path.removeprefix(f"{self.tree.top.resolve()}/")

    def object(self, step: int) -> Path:
        return self.folder / f"{step}.o"

    def _driver(self, cxx: bool) -> list[str]:
        return ["sh", "-c", self._script(cxx), "clang++" if cxx else "clang"]

    def _script(self, cxx: bool, before: str = "") -> str:
        build, driver = self.manifest.build, self.toolchain.clangxx if cxx else self.toolchain.clang
        added = self.variant.additions([*build.flags, *build.libs, *self.own_flags])
        added = replace(added, unoptimised=self.unoptimised)
        if self.variant.tuned:
            added, driver = wrappers.Additions(), self.variant.tuned / ("c++" if cxx else "cc")
        openmp = system.borrowed_openmp(self.toolchain.drivers)
        added = replace(
            added,
            # __FILE__ must not tell one build's folder from another's.
            flags=[*added.flags, f"-fmacro-prefix-map={self.tree.top}=."],
            openmp_link=["-Xlinker", f"-rpath={openmp}"] if openmp else [],
        )
        return wrappers.script(shlex.quote(str(driver)), added, before=before)

    def _run(self, command: Sequence[str | Path], cwd: Path, env: Mapping[str, str] | None = None) -> process.Finished:
        return process.run(
            command,
            cwd=cwd,
            env=env or self.variant.env,
            timeout=self.limits.seconds,
            memory=self.limits.memory,
            supervised=env is not None,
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
        if not links.link_of(self.folder, self.exe):
            raise ProgramError(f"{where} linked nothing with $CC or $CXX. Make it use them.")

    def _install_wrappers(self) -> dict[str, str]:
        """Their environment. Many makefiles overwrite CFLAGS, so our flags are not in it."""
        for name, cxx in (("clang", False), ("clang++", True)):
            text = self._script(cxx, links.noting(self.folder, cxx=cxx))
            (self.folder / name).write_text(f"#!/bin/sh\n{text}", errors="surrogateescape")
            (self.folder / name).chmod(0o755)
        # A build with a profile of its own merges that.
        for name in (*wrappers.ARCHIVERS, "llvm-profdata"):
            (self.folder / name).symlink_to(self.toolchain.tool(name))
        return {
            # By name and not by path, because build tools split $CC at spaces.
            "CC": "clang",
            "CXX": "clang++",
            # A cache would skip the plugin's logging, and a make that started us must not steer the user's.
            "CCACHE_DISABLE": "1",
            "MAKEFLAGS": "",
            "MAKELEVEL": "",
        }

    def _checked(self, finished: process.Finished, what: str, advice: str | None = None) -> process.Finished:
        if finished.ok:
            return finished
        log = self.sources.evidence(f"{self.manifest.name}-{digest(finished.output)[:8]}.log")
        log.write_text(finished.output)
        raise ProgramError(
            f"{self.manifest.path}: {what} {finished.ending()} in the {self.variant.label} build:{finished.excerpt()}"
            f"\n  The whole log is in {log}" + (f"\n  Note that {advice}" if advice else "")
        )
