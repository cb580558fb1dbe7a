"""Compiles and links a user's C or C++ program, from a file list, a compile database or a command."""

import os
import shutil
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from compilers.build import NativeBuild, ShellKey
from compilers.cc import links, wrappers
from compilers.cc.links import Link
from corpus.errors import ProgramError
from corpus.units import Unit, compile_units
from timing import process
from timing.tree import Tree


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

    def additions(self) -> wrappers.Additions:
        link = [*self.link_flags, *(word for path in self.libraries for word in ("-Xlinker", str(path), "-pthread"))]
        return wrappers.Additions(flags=self.flags, link=link, exe_flags=self.exe_flags, exe_link=self.exe_link_flags)


@dataclass(frozen=True)
class CcBuild(NativeBuild):
    """One variant of a program."""

    variant: Variant
    # Those that a command or a compile database gives, where they are known.
    own_flags: Sequence[str] = ()
    unoptimised: Sequence[str] = ()

    # The names of the compilers for C and C++, and what keeps them from warning of options that a link does not use.
    DRIVERS: ClassVar[tuple[str, str]]
    QUIET: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def recording(self) -> Self:
        """The plain build, with compilers that note their commands."""

    @abstractmethod
    def recorded(self) -> list[dict[str, Any]]:
        """Those commands in their order, as entries of a compile database."""

    @abstractmethod
    def _script(self, cxx: bool, before: str = "") -> str:
        """The wrapper. The lines `before` see the command's own words."""

    def _tools(self) -> dict[str, Path]:
        """Other programs that a command finds beside the wrappers."""
        return {}

    @abstractmethod
    def _missing_cxx(self) -> str | None:
        """What to install, if this machine cannot build C++."""

    @property
    def label(self) -> str:
        return self.variant.label

    @property
    def same_names(self) -> str:
        """The flag by which __FILE__ does not tell one build's folder from another's."""
        return f"-fmacro-prefix-map={self.tree.top}=."

    def make(self, *, only: set[str] | None = None, rest_from: "CcBuild | None" = None) -> None:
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
            finished = self._run(
                [*command, "-c", unit.source, "-o", self.object(step)], unit.directory, self.variant.env
            )
        return self._checked(
            finished, f"compiling {unit.source}", self._missing_cxx() if unit.cxx else None
        ).cpu_seconds

    def run_command(self) -> float:
        """In a new copy of the files. Gives the processor time that it took."""
        self.copy_sources()
        return self.run_shell("command", self.tree)

    def run_shell(self, key: ShellKey, tree: Tree) -> float:
        build = self.manifest.build
        text, flags, libs = getattr(build, key), " ".join(build.command_flags), " ".join(build.libs)
        stated = {"CFLAGS": flags, "CXXFLAGS": flags, "LDLIBS": libs, "LIBS": libs}
        env = {name: value for name, value in stated.items() if value or (flags and "LIBS" in name)}
        env |= {**self.variant.env, **self._install_wrappers(), **tree.environment(self.folder)}
        with self.cores.all():
            command = ["sh", "-c", "unset CFLAGS CXXFLAGS; " * (not flags) + text]
            finished = self._run(command, tree.root, env, supervised=True)
        advice = self._missing_cxx() if "++" in finished.output else None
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
        words = [*self.QUIET, *map(str, map(self.object, range(len(units)))), *lto, *build.flags, *build.libs]
        return Link(self.sources.root, any(unit.cxx for unit in units), words, self.exe)

    def run_link(self, link: Link, target: Path) -> None:
        with self.cores.one():
            finished = self._run([*self._driver(link.cxx), *link.words, "-o", target], link.directory, self.variant.env)
        self._checked(finished, "linking")

    def unit_name(self, unit: Unit) -> str:
        path = os.path.normpath(unit.directory.resolve() / unit.source)
        return path.removeprefix(f"{self.tree.top.resolve()}/")

    def object(self, step: int) -> Path:
        return self.folder / f"{step}.o"

    def _driver(self, cxx: bool) -> list[str]:
        return ["sh", "-c", self._script(cxx), self.DRIVERS[cxx]]

    def _require_products(self) -> None:
        super()._require_products()
        if not links.link_of(self.folder, self.exe):
            raise ProgramError(
                f"{self.manifest.path}: [build] command linked nothing with $CC or $CXX. Make it use them."
            )

    def _install_wrappers(self) -> dict[str, str]:
        """Their environment. Many makefiles overwrite CFLAGS, so our flags are not in it."""
        for name, cxx in zip(self.DRIVERS, (False, True), strict=True):
            text = self._script(cxx, links.noting(self.folder, cxx=cxx))
            (self.folder / name).write_text(f"#!/bin/sh\n{text}", errors="surrogateescape")
            (self.folder / name).chmod(0o755)
        for name, path in self._tools().items():
            (self.folder / name).symlink_to(path)
        return {
            # By name and not by path, because build tools split $CC at spaces.
            "CC": self.DRIVERS[0],
            "CXX": self.DRIVERS[1],
            # A cache would skip the plugin's logging, and a make that started us must not steer the user's.
            "CCACHE_DISABLE": "1",
            "MAKEFLAGS": "",
            "MAKELEVEL": "",
        }
