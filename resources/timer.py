import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dagster import ConfigurableResource
from pydantic import Field

from compilers.llvm.toolchain import Toolchain
from compilers.native import shared_cache
from compilers.timer import timings
from compilers.timer.runtime import timer_library
from corpus.errors import ProgramError
from corpus.manifest import Manifest, Workload
from learning.validation import BASELINE, CONTROL
from timing.cores import Cores
from timing.outcome import Outcome
from timing.paired import paired_rounds
from timing.timer import Comparison, Reference, Runs
from timing.tree import Tree
from timing.workload import ChangedOutputError, Runner, runner

_PLAIN_SIDES = (BASELINE, CONTROL)


class NativeTimer(ConfigurableResource["NativeTimer"]):
    """Times plain builds, forked builds and pairs of builds, and checks the output of every run."""

    seed: int = Field(default=0, description="Stored timings are reused. Another seed measures again.")
    forked_runs: int = Field(default=7, ge=2, description="How often each forked build of a real program runs.")
    kernel_runs: int = Field(default=3, ge=2, description="How often each forked build of generated kernels runs.")
    layouts: int = Field(
        default=16, ge=6, description="Pairs of runs in a validation, each with its functions in another order."
    )
    repeats: int = Field(default=1, ge=1, description="Runs of each layout in a validation. The fastest counts.")
    jvm_runs: int = Field(default=5, ge=2, description="How often each Java program runs with forks.")
    jvm_pairs: int = Field(default=6, ge=6, description="Pairs of runs in a Java program's validation, in new JVMs.")
    monotonic_clock: bool = Field(
        default=False, description="Time forks by the system's monotonic clock in place of the processor's counter."
    )

    @property
    def cores(self) -> Cores:
        return shared_cache().cores

    def library(self, toolchain: Toolchain) -> Path:
        """The runtime that forked C and C++ programs link."""
        return timer_library(toolchain, shared_cache(), monotonic=self.monotonic_clock)

    def time_plain(
        self, manifest: Manifest, tree: Tree, exe: Path, workloads: Sequence[Workload]
    ) -> dict[Workload, Outcome]:
        """Raises ProgramError if a workload fails, or does not give the same output twice."""
        with self.cores.one(), runner(manifest, tree) as workload:
            return {name: workload.reference(exe, name) for name in workloads}

    def time_forks(
        self, reference: Reference, exe: Path, folder: Path, seed: int, patience: float, build: str, advice: str
    ) -> float:
        """Runs the training workload with its timings going into `folder`, and gives its processor time.

        `build` and `advice` go into the error if its output is not the reference's.
        """
        with self.cores.one(), runner(reference.manifest, reference.tree) as workload:
            outcome = workload.run(exe, "train", timings.environment(folder, seed), patience)
            if difference := workload.difference(outcome, reference.digest, reference.exe, "train"):
                where = f"{reference.manifest.path}: [run] train"
                raise ChangedOutputError(f"{where} {build} ({exe}) {difference}\n  {advice}")
        return outcome.finished.cpu_seconds

    def time_pairs(self, comparison: Comparison, checker: Runner, chance: random.Random) -> Runs:
        """Runs the validation workload. A build drops out once its output is wrong. The caller must hold the cores."""
        reference = comparison.reference

        def run(order: list[str], number: int) -> list[list[dict[str, Any]]]:
            layout, repeat = divmod(number, comparison.repeats)
            pair = comparison.run(order, layout)
            return [rows(name, pair[name][0], {**pair[name][1], "layout": layout, "repeat": repeat}) for name in order]

        def rows(name: str, outcome: Outcome, facts: dict[str, Any]) -> list[dict[str, Any]]:
            difference = checker.difference(outcome, reference.digest, reference.exe, "validate")
            if difference and name in _PLAIN_SIDES:
                raise ProgramError(f"{reference.manifest.path}: [run] validate {difference}\n  {comparison.advice}")
            facts |= {"difference": difference, "wall_seconds": outcome.finished.wall_seconds}
            timed = outcome.regions.items() or [(None, outcome.seconds)]
            return [facts | {"region": region, "seconds": seconds} for region, seconds in timed]

        def is_wrong(found: list[dict[str, Any]]) -> bool:
            return bool(found[0]["difference"])

        runs: Runs = {name: [] for name in comparison.sides}
        for results in paired_rounds(comparison.sides, run, comparison.pairs * comparison.repeats, chance, is_wrong):
            for name, found in results.items():
                runs[name] += found
            if sum(not is_wrong(found) for found in results.values()) == len(_PLAIN_SIDES):
                break
        return runs
