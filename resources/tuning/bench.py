"""Runs builds of one program, and rejects those that do not behave like the plain one."""

import statistics
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from compilers.llvm import options
from compilers.llvm.builds import Variant
from compilers.llvm.rebuilds import Rebuilder
from corpus.errors import ProgramError
from corpus.manifest import Workload
from resources.lab import Lab
from resources.programs import Program
from resources.steps.builds import new_build
from timing import process
from timing.counters import count_children
from timing.pool import Entry, Lanes
from timing.workload import Outcome

# A candidate may take this many times the plain build's time and memory, and this much more.
_PATIENCE, _SPARE_SECONDS = 4, 2
_APPETITE, _SPARE_BYTES = 2, 1 << 30
_SHORTEST_SECONDS = 0.005
_NOISE_RUNS, _NOISE_SECONDS = 3, 1.5
_MOST_NOISE = 0.1


class Rejection(Exception):
    def __init__(self, outcome: str, cause: str) -> None:
        super().__init__(outcome, cause)
        self.outcome, self.cause = outcome, cause

    def __str__(self) -> str:
        return self.cause


@dataclass(frozen=True)
class Side:
    """A plain one has the manifest's own time-out, since a stalled machine must not end the tuning."""

    exe: Path
    env: Mapping[str, str] = field(default_factory=dict)
    is_plain: bool = False
    patience: float = 1


class Bench:
    """Making one builds the plain program and runs it. The objects of `ahead` are compiled at the same time."""

    def __init__(
        self,
        lab: Lab,
        program: Program,
        cleanup: ExitStack,
        ahead: Variant | None = None,
        peak_tool: Path | None = None,
    ) -> None:
        self.lab, self.program = lab, program
        scratch, started = Path(cleanup.enter_context(TemporaryDirectory(prefix="forkwise-"))), time.monotonic()
        self.builder = Rebuilder(new_build(lab, program, Variant(), scratch.resolve()), ahead)
        self.build_seconds = time.monotonic() - started
        self._plain = self.builder.plain.build
        self.symbols = self._plain.symbols()
        self.is_parallel = options.uses_openmp(self.symbols)
        self.lanes = Lanes(program.manifest, self._plain.tree, cleanup, peak_tool)
        workloads: tuple[Workload, ...] = ("train", "validate")
        with self.timing():
            self.reference = {name: self.lanes.first.reference(self._plain.exe, name) for name in workloads}
            count = _NOISE_RUNS if self.wall("train") <= _NOISE_SECONDS else 2
            self._first_runs = (
                []
                if self.is_parallel
                else self.lanes.try_turns(self._plain.exe, "train", self.reference["train"], count)
            )

    def timing(self) -> AbstractContextManager[None]:
        return self.lab.timer.cores.all(pin_to_one=not self.is_parallel)

    def seconds(self, outcome: Outcome) -> float:
        """Threads that wait for each other use the processor all the same, so OpenMP is timed by the wall."""
        whole = outcome.finished.wall_seconds if self.is_parallel else outcome.finished.cpu_seconds
        return max(sum(outcome.regions.values()) or whole, 1e-6)

    def wall(self, workload: Workload) -> float:
        return self.reference[workload].finished.wall_seconds

    def race(self, sides: Sequence[Side], workload: Workload) -> list[Outcome | Rejection]:
        """One run of each, in turns if the program allows that. Raises ProgramError if a plain one fails."""
        plain = self.reference[workload]
        limits = process.Limits(
            _PATIENCE * plain.finished.wall_seconds + _SPARE_SECONDS,
            _APPETITE * plain.finished.peak_bytes + _SPARE_BYTES,
        )
        entries = [Entry(side.exe, side.env, side.patience, None if side.is_plain else limits) for side in sides]
        with self.timing():
            outcomes = self.lanes.race(entries, workload, plain.digest)
            return [self._judged(outcome, side, workload) for outcome, side in zip(outcomes, sides, strict=True)]

    def run(self, side: Side, workload: Workload) -> Outcome:
        """Raises Rejection."""
        if isinstance(found := self.race([side], workload)[0], Rejection):
            raise found
        return found

    def hardware_counts(self) -> dict[str, float]:
        return count_children(lambda: self.run(Side(self._plain.exe, is_plain=True), "train"))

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
        plain = Side(self._plain.exe, is_plain=True)
        times = list(map(self.seconds, self._first_runs or [self.run(plain, "train") for _ in range(_NOISE_RUNS)]))
        middle = statistics.median(times)
        if (noise := statistics.mean(abs(seconds / middle - 1) for seconds in times)) <= _MOST_NOISE:
            return []
        return [
            f"{where} train is too noisy to judge small gains: its runs differ by {noise:.0%}. Make it do the same work"
            " each time, give it a longer input, and stop other work on this machine."
        ]

    def _judged(self, outcome: Outcome, side: Side, workload: Workload) -> Outcome | Rejection:
        expected = self.reference[workload].digest
        if not (difference := self.lanes.first.difference(outcome, expected, self._plain.exe, workload)):
            return outcome
        if side.is_plain:
            raise ProgramError(
                f"{self.program.manifest.path}: [run] {workload} {difference}\n  in a plain build that at most had its"
                " functions in another order. Look for undefined behaviour, or a printed address."
            )
        return Rejection(_kind(outcome.finished), f"[run] {workload} {difference}")


def _kind(finished: process.Finished) -> str:
    if finished.out_of_memory:
        return "out of memory"
    if finished.timed_out:
        return "hung"
    return "wrong output" if finished.ok else "crashed"
