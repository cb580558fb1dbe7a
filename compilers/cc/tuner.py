"""What the tuners for clang and GCC share."""

import shlex
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from compilers.cc import links, own_flags, replay
from compilers.cc.builds import CcBuild, Variant
from compilers.tuner import FirstBuild, Tuner
from corpus.errors import ProgramError
from corpus.units import Unit, compile_units

if TYPE_CHECKING:
    from compilers.subject import Subject

COMPILERS = ("cc", "c++")


class CcTuner(Tuner, ABC):
    @abstractmethod
    def new_build(self, subject: "Subject[Any]", variant: Variant, folder: Path) -> CcBuild:
        """From the files as the manifest's setup leaves them."""

    def first_build(self, subject: "Subject[Any]", folder: Path) -> FirstBuild:
        build, manifest = self.new_build(subject, Variant(), folder).recording(), self.manifest
        started = time.monotonic()
        if manifest.build.command:
            build.run_command()
            if not any(links.link_of(folder, product) for product in build.tree.products()):
                raise ProgramError(
                    f"{manifest.path}: [build] command `{manifest.build.command}` linked nothing with $CC or $CXX."
                    " Forkwise needs a program or a shared library that is built with them."
                )
        else:
            build.make()
        seconds, units = time.monotonic() - started, build.units() or list(replay.compilations_of(build).values())
        own = own_flags.own_build(units, [flag for unit in units for flag in unit.flags])
        return FirstBuild(build.cores, build.tree, lambda stated: replace(build, manifest=stated).exe, own, seconds)

    def _listed_units(self, subject: "Subject[Any]") -> list[Unit]:
        """Without a build the setup may not have run, and it is too late for that."""
        build = self.manifest.build
        return [] if build.command or build.setup else compile_units(self.manifest, subject.tree.root)

    @classmethod
    def usage(cls, result: Mapping[str, Any], folder: Path) -> str:
        cc, cxx = (shlex.quote(str(folder / name)) for name in COMPILERS)
        # Make splits $(CC) at spaces, and hands it to the shell.
        compilers = f"CC={shlex.quote(cc)} CXX={shlex.quote(cxx)}"
        if not (command := result.get("command")):
            return f"Build it with: {cc} SOURCES\nor, if it has a makefile, with: make {compilers}"
        if "pip wheel" in command:
            return f"Build its wheel, in a clean tree, with: {compilers} pip wheel --no-deps ."
        steps = f"export {compilers}", *filter(None, [result["setup"], command])
        return "\n  ".join(["Build it, in a clean tree, with:", *steps])
