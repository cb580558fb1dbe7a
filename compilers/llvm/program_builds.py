"""The plain, counting and forked builds of one C or C++ program."""

from abc import ABC
from dataclasses import replace
from pathlib import Path

import polars as pl

from compilers.cc.builds import Variant
from compilers.configured import configured
from compilers.llvm import plugins
from compilers.llvm.builds import Build
from compilers.llvm.compiler import LlvmCompiler
from compilers.llvm.plans import Plan
from compilers.native import shared_cache
from compilers.subject import INSTRUMENTED_SLOWDOWN, Subject
from compilers.timer import runtime, timings
from corpus.errors import ProgramError
from learning.forking import SCOPES, forks_of
from timing.timer import Reference
from warehouse.files import key_of
from warehouse.revisions import revision

_ADVICE = (
    "The usual cause is undefined behaviour, which -fsanitize=address,undefined finds, or a flag that allows"
    " reordering floating point."
)


class ProgramBuilds(Subject[LlvmCompiler], ABC):
    def timer_library(self) -> Path:
        return runtime.timer_library(self.compiler.toolchain, shared_cache(), monotonic=self.timer.monotonic_clock)

    def instruments(self) -> object:
        """Stands for all that is added to a program to measure it."""
        codes = plugins.code_key("measure"), runtime.code_key()
        return self.compiler.toolchain.identity, *codes, self.timer.monotonic_clock, revision("llvm-forks")

    def new_build(self, variant: Variant, folder: Path) -> Build:
        self.program.manifest.require_learned()
        plain = Build(
            self.compiler.toolchain, self.timer.cores, self.program.manifest, self.tree, Variant(), folder=folder
        )
        return replace(plain, sources=configured(plain, self.store.artefacts), variant=variant)

    def plain_build(self) -> Build:
        key = key_of(self.program.key, self.compiler.toolchain.identity, revision("llvm-forks"))
        build = self.new_build(Variant(), self.store.artefacts.path("builds", key))
        self.store.artefacts.ensure("builds", key, lambda _: build.make())
        return build

    def instrumented_build(self, plan: Plan, units: set[str] | None = None) -> Build:
        """Only `units` are compiled, if given. The others have no planned site, so their plain objects serve."""
        key, is_counting = key_of(self.program.key, self.instruments(), plan), plan.mode == "count"
        flags = [f"-fpass-plugin={self.compiler.measuring_plugin()}", *["-gline-tables-only"] * is_counting]
        variant = Variant("counting" if is_counting else f"{plan.mode}-forked", flags, [self.timer_library()])
        build = self.new_build(variant, self.store.artefacts.path("builds", key))

        def make(folder: Path) -> None:
            planned = replace(build, variant=replace(variant, env=plan.write(folder, build.tree.top)))
            planned.make(only=units, rest_from=self.plain_build() if build.units() else None)

        self.store.artefacts.ensure("builds", key, make)
        return build

    def forked_builds(self) -> list[tuple[Plan, Build]]:
        """One build for each scope that has sites."""
        builds, share = [], self.program.action_share
        for scope in SCOPES:
            sites = self.read("sites").filter(pl.col("scopes").list.contains(scope))
            if not sites.is_empty():
                rows = sites.select("site", "actions").rows()
                plan = Plan(scope, sites={site: forks_of(site, actions, scope, share) for site, actions in rows})
                builds.append((plan, self.instrumented_build(plan, set(sites["unit"]))))
        return builds

    def run_instrumented(self, build: Build, folder: Path, seed: int, patience: float = INSTRUMENTED_SLOWDOWN) -> float:
        """Runs the training workload with its timings going into `folder`, checks its output, and gives its time."""
        plain, manifest = self.plain_build(), self.program.manifest
        reference = Reference(manifest, plain.tree, plain.exe, self.expected_digest("train"))
        label = f"in the {build.variant.label} build"
        seconds = self.timer.time_forks(reference, build.exe, folder, seed, patience, label, _ADVICE)
        try:
            timings.read_timings(folder)
        except timings.TimingsError as error:
            raise ProgramError(f"{manifest.path}: [run] train: {error}.") from error
        return seconds
