"""Runs builds of one program, and rejects those that do not behave like the plain one."""

import statistics
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from compilers import process
from compilers.counters import count_children
from compilers.llvm import options
from compilers.llvm.builds import Variant
from compilers.llvm.rebuilds import Rebuilder
from compilers.workload import Outcome, runner
from corpus.errors import ProgramError
from corpus.manifest import Workload
from resources.lab import Lab
from resources.programs import Program
from resources.steps.builds import new_build

# A candidate may take this many times the plain build's time and memory, and this much more.
_PATIENCE, _SPARE_SECONDS = 4, 2
_APPETITE, _SPARE_BYTES = 2, 1 << 30
_SHORTEST_SECONDS = 0.005
_NOISE_RUNS, _NOISE_SECONDS = 5, 1.5
_MOST_NOISE = 0.15


class Rejection(Exception):
    def __init__(self, outcome: str, cause: str) -> None:
        super().__init__(cause)
        self.outcome = outcome


class Bench:
    """Making one builds the plain program and runs it."""

    def __init__(self, lab: Lab, program: Program, cleanup: ExitStack) -> None:
        self.lab, self.program = lab, program
        scratch, started = Path(cleanup.enter_context(TemporaryDirectory(prefix="forkwise-"))), time.monotonic()
        self.builder = Rebuilder(new_build(lab, program, Variant(), scratch.resolve()))
        self.build_seconds = time.monotonic() - started
        self._plain = self.builder.plain.build
        self.symbols = self._plain.symbols()
        self.is_parallel = options.uses_openmp(self.symbols)
        self._runner = cleanup.enter_context(runner(program.manifest, self._plain.tree))
        workloads: tuple[Workload, ...] = ("train", "validate")
        with self.timing():
            self.reference = {name: self._runner.reference(self._plain.exe, name) for name in workloads}

    def timing(self) -> AbstractContextManager[None]:
        return self.lab.timer.cores.all(pin_to_one=not self.is_parallel)

    def seconds(self, outcome: Outcome) -> float:
        """Threads that wait for each other use the processor all the same, so OpenMP is timed by the wall."""
        whole = outcome.finished.wall_seconds if self.is_parallel else outcome.finished.cpu_seconds
        return max(sum(outcome.regions.values()) or whole, 1e-6)

    def wall(self, workload: Workload) -> float:
        return self.reference[workload].finished.wall_seconds

    def run(self, exe: Path, workload: Workload, env: Mapping[str, str] | None = None, patience: float = 1) -> float:
        """The seconds of one run, for which the caller holds `timing`. Raises Rejection."""
        plain = self.reference[workload]
        limits = process.Limits(
            _PATIENCE * plain.finished.wall_seconds + _SPARE_SECONDS,
            _APPETITE * plain.finished.peak_bytes + _SPARE_BYTES,
        )
        outcome = self._runner.run(exe, workload, env, patience, limits)
        if difference := self._runner.difference(outcome, plain.digest, self._plain.exe, workload):
            raise Rejection(_kind(outcome.finished), f"[run] {workload} {difference}")
        return self.seconds(outcome)

    def run_plain(self, workload: Workload, layout: Path | None = None) -> float:
        """It has the manifest's own time-out, since a stalled machine must not end the tuning."""
        outcome, expected = self._runner.run(layout or self._plain.exe, workload), self.reference[workload].digest
        if difference := self._runner.difference(outcome, expected, self._plain.exe, workload):
            raise ProgramError(
                f"{self.program.manifest.path}: [run] {workload} {difference}\n  in a plain build that at most had its"
                " functions in another order. Look for undefined behaviour, or a printed address."
            )
        return self.seconds(outcome)

    def hardware_counts(self) -> dict[str, float]:
        with self.timing():
            return count_children(lambda: self.run_plain("train"))

    def judge_workloads(self) -> list[str]:
        """Warnings about noise. Raises ProgramError if a workload is too short to tell builds apart."""
        where = f"{self.program.manifest.path}: [run]"
        for name, outcome in self.reference.items():
            if (seconds := self.seconds(outcome)) < _SHORTEST_SECONDS:
                raise ProgramError(
                    f"{where} {name} is too short to judge: it computes for {1000 * seconds:.1f} ms, most of it"
                    " start-up. Give it a larger input or more repetitions, so that it takes 100 ms or more."
                )
        if self.wall("train") > _NOISE_SECONDS:
            return []
        with self.timing():
            times = [self.run_plain("train") for _ in range(_NOISE_RUNS)]
        middle = statistics.median(times)
        if (noise := statistics.mean(abs(seconds / middle - 1) for seconds in times)) <= _MOST_NOISE:
            return []
        return [
            f"{where} train is too noisy to judge small gains: its runs differ by {noise:.0%}. Make it do the same work"
            " each time, give it a longer input, and stop other work on this machine."
        ]


def _kind(finished: process.Finished) -> str:
    if finished.out_of_memory:
        return "out of memory"
    if finished.timed_out:
        return "hung"
    return "wrong output" if finished.ok else "crashed"
