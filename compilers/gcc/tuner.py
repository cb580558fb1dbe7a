"""Tuning with the system's GCC."""

import functools
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from compilers.cc.builds import Variant
from compilers.cc.tuner import COMPILERS, CcTuner
from compilers.gcc import options, toolchain
from compilers.gcc.builds import GccBuild
from compilers.gcc.delivery import delivered
from compilers.gcc.toolchain import Gcc
from compilers.native import shared_cache
from compilers.options import LTO, PGO
from compilers.runtime.library import runtime_library
from compilers.tuner import Files, Stage
from learning.tuning.space import LOCAL

if TYPE_CHECKING:
    from compilers.gcc.builder import GccBuilder
    from compilers.subject import Subject

_USUAL = {"time": {"level": "O3", PGO: "on", LTO: "on"}, "size": {"level": "Os", LTO: "on", "dead-code": "dropped"}}
_STAGES = {LOCAL: Stage(options.FOR_FILES, "these choices, for each of the hottest files alone")}
_BELIEFS = {"level=Os": (-0.1, 0.05)}


class GccTuner(CcTuner):
    name = family = "gcc"
    options, stages, usual, beliefs = options.OPTIONS, _STAGES, _USUAL, _BELIEFS
    file_names = COMPILERS
    ignore_rules = ("!runtime-*.a", "!files-*.sh", "!profile-*/", "!*.gcda")

    @property
    def toolchain(self) -> Gcc:
        return toolchain.find()

    @property
    def c_compiler(self) -> Gcc:
        return self.toolchain

    def prepare(self, *, forks: bool) -> None:
        runtime_library(self.toolchain, shared_cache())

    def new_build(self, subject: "Subject[Any]", variant: Variant, folder: Path) -> GccBuild:
        from compilers.configured import configured

        plain = GccBuild(self.toolchain, subject.timer.cores, self.manifest, subject.tree, Variant(), folder=folder)
        return replace(plain, sources=configured(plain, subject.store.artefacts), variant=variant)

    def builder(self, subject: "Subject[Any]", cleanup: ExitStack, *, will_profile: bool = False) -> "GccBuilder":
        from compilers.cc.bench import CcBench
        from compilers.gcc.builder import GccBuilder

        bench = CcBench(subject, functools.partial(self.new_build, subject), options.OPENMP, cleanup)
        return GccBuilder(bench, self.toolchain, self.wishes)

    def plain_files(self, subject: "Subject[Any]", folder: Path) -> Files:
        return delivered(self.toolchain, self.manifest, self._listed_units(subject), Variant(), folder)


TUNER = GccTuner
