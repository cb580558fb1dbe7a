"""Runs builds of one program, and rejects those that do not behave like the plain one."""

import statistics
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from compilers import process
from compilers.counters import count_children
from compilers.llvm import options
from compilers.llvm.builds import Variant
from compilers.llvm.rebuilds import Rebuilder
from compilers.turns import Turns
from compilers.workload import Outcome, Runner, runner
from corpus.errors import ProgramError
from corpus.manifest import Workload
from resources.lab import Lab
from resources.programs import Program
from resources.steps.builds import new_build

# A candidate may take this many times the plain build's time and memory, and this much more.
_PATIENCE, _SPARE_SECONDS = 4, 2
_APPETITE, _SPARE_BYTES = 2, 1 << 30
_SHORTEST_SECONDS = 0.005
_NOISE_RUNS, _NOISE_SECONDS = 3, 1.5
_MOST_NOISE = 0.1
# Each run that takes turns with others needs its own copy of the program's files.
_MOST_TOGETHER, _MOST_COPIED_BYTES = 8, 200_000_000


class Rejection(Exception):
    def __init__(self, outcome: str, cause: str) -> None:
        super().__init__(cause)
        self.outcome = outcome


@dataclass(frozen=True)
class Side:
    """A plain one has the manifest's own time-out, since a stalled machine must not end the tuning."""

    exe: Path
    env: Mapping[str, str] = field(default_factory=dict)
    is_plain: bool = False
    patience: float = 1


class Bench:
    """Making one builds the plain program and runs it. The objects of `ahead` are compiled at the same time."""

    def __init__(self, lab: Lab, program: Program, cleanup: ExitStack, ahead: Variant | None = None) -> None:
        self.lab, self.program, self._cleanup = lab, program, cleanup
        scratch, started = Path(cleanup.enter_context(TemporaryDirectory(prefix="forkwise-"))), time.monotonic()
        self.builder = Rebuilder(new_build(lab, program, Variant(), scratch.resolve()), ahead)
        self.build_seconds = time.monotonic() - started
        self._plain = self.builder.plain.build
        self.symbols = self._plain.symbols()
        self.is_parallel = options.uses_openmp(self.symbols)
        self._runners: list[Runner] = []
        self._first_seconds: list[float] = []
        workloads: tuple[Workload, ...] = ("train", "validate")
        with self.timing():
            self.reference = {name: self._runner(0).reference(self._plain.exe, name) for name in workloads}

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
        peak, takes_turns = self.reference[workload].finished.peak_bytes, len(sides) > 1 and self.takes_turns
        with self.timing():
            if (
                takes_turns
                and len(sides) <= _MOST_TOGETHER
                and 2 * len(sides) * peak < psutil.virtual_memory().available
            ):
                # Two runs may get in each other's way, so a wrong result is judged alone.
                expected = self.reference[workload].digest
                outcomes = [
                    outcome if outcome.digest == expected or outcome.finished.timed_out else self._run(side, workload)
                    for outcome, side in zip(self._in_turns(sides, workload), sides, strict=True)
                ]
            else:
                outcomes = [self._run(side, workload) for side in sides]
            return [self._judged(outcome, side, workload) for outcome, side in zip(outcomes, sides, strict=True)]

    def run(self, side: Side, workload: Workload) -> Outcome:
        """Raises Rejection."""
        if isinstance(found := self.race([side], workload)[0], Rejection):
            raise found
        return found

    @cached_property
    def takes_turns(self) -> bool:
        """Not if the program reads the clock itself, or if its runs disturb each other, as through a port."""
        if self.is_parallel or self.program.manifest.run.regions_file or self.wall("train") > 20 * _NOISE_SECONDS:
            return False
        if sum(path.lstat().st_size for path in self._plain.tree.top.rglob("*")) > _MOST_COPIED_BYTES:
            return False
        with self.timing():
            count = _NOISE_RUNS if self.wall("train") <= _NOISE_SECONDS else 2
            outcomes = self._in_turns([Side(self._plain.exe)] * count, "train")
        if any(outcome.digest != self.reference["train"].digest for outcome in outcomes):
            return False
        self._first_seconds = list(map(self.seconds, outcomes))
        return True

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
        times = (
            self._first_seconds
            if self.takes_turns
            else [self.seconds(self.run(plain, "train")) for _ in range(_NOISE_RUNS)]
        )
        middle = statistics.median(times)
        if (noise := statistics.mean(abs(seconds / middle - 1) for seconds in times)) <= _MOST_NOISE:
            return []
        return [
            f"{where} train is too noisy to judge small gains: its runs differ by {noise:.0%}. Make it do the same work"
            " each time, give it a longer input, and stop other work on this machine."
        ]

    def _runner(self, lane: int) -> Runner:
        while len(self._runners) <= lane:
            self._runners.append(self._cleanup.enter_context(runner(self.program.manifest, self._plain.tree)))
        return self._runners[lane]

    def _in_turns(self, sides: Sequence[Side], workload: Workload) -> list[Outcome]:
        turns = Turns()
        self._runner(len(sides) - 1)
        with process.threads(len(sides)) as pool:
            return list(pool.map(lambda lane: self._run(sides[lane], workload, lane, turns), range(len(sides))))

    def _run(self, side: Side, workload: Workload, lane: int = 0, turns: Turns | None = None) -> Outcome:
        plain = self.reference[workload].finished
        limits = process.Limits(
            _PATIENCE * plain.wall_seconds + _SPARE_SECONDS, _APPETITE * plain.peak_bytes + _SPARE_BYTES
        )
        return self._runner(lane).run(
            side.exe, workload, side.env, side.patience, None if side.is_plain else limits, turns
        )

    def _judged(self, outcome: Outcome, side: Side, workload: Workload) -> Outcome | Rejection:
        expected = self.reference[workload].digest
        if not (difference := self._runner(0).difference(outcome, expected, self._plain.exe, workload)):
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
