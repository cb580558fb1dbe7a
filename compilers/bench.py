"""Runs builds of one program, and rejects those that do not behave like the plain one."""

import random
import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from compilers.subject import Subject
from corpus.errors import ProgramError
from corpus.manifest import Workload
from learning.tuning.trials import Trial
from timing import process
from timing.counters import count_children
from timing.outcome import Outcome
from timing.own_times import reads_report
from timing.paired import paired_rounds
from timing.pool import Run, RunPool
from timing.process import in_parallel
from timing.tree import Tree
from timing.workload import LONG_SECONDS

# A candidate may take this many times the plain build's time and memory, and this much more.
_PATIENCE, _SPARE_SECONDS = 4, 2
_APPETITE, _SPARE_BYTES = 2, 1 << 30
_SHORTEST_SECONDS = 0.005
_NOISE_RUNS, _NOISE_SECONDS = 3, 1.5
_MOST_NOISE = 0.1
# What it costs to start a run, and to put its files back.
_STARTING_SECONDS = 0.04

Name = TypeVar("Name")


class Rejection(Exception):
    def __init__(self, outcome: str, cause: str) -> None:
        super().__init__(outcome, cause)
        self.outcome, self.cause = outcome, cause

    def __str__(self) -> str:
        return self.cause


@dataclass(frozen=True)
class Candidate:
    """A build to run. A plain one has the manifest's own time-out, since a stalled machine must not end the tuning."""

    exe: Path
    env: Mapping[str, str] = field(default_factory=dict)
    is_plain: bool = False
    patience: float = 1


def scratch_folder(cleanup: ExitStack) -> Path:
    return Path(cleanup.enter_context(TemporaryDirectory(prefix="forkwise-"))).resolve()


class Bench:
    """Making one runs the plain program, which is `exe` among the files of `tree`.

    The training workload ranks builds, so it runs in turns and by processor time where it can. The validation workload
    gives the figures, so it runs alone and by the wall clock.
    """

    def __init__(
        self,
        subject: Subject[Any],
        exe: Path,
        tree: Tree,
        cleanup: ExitStack,
        peak_tool: Path | None = None,
        *,
        has_threads: bool = False,
    ) -> None:
        self.subject, self.program, self.tree, self._exe = subject, subject.program, tree, exe
        # What a confirmation compares with. It may be another compiler's build of the same program.
        self.baseline = exe
        self.pool = RunPool(self.program.manifest, tree, cleanup, peak_tool)
        with subject.timer.cores.all():
            train = self.pool.first.reference(self._exe, "train")
            self.is_long = train.finished.wall_seconds >= LONG_SECONDS
            is_known = self.is_long and all(run.train == run.validation for run in self.program.manifest.runs)
            validate = train if is_known else self.pool.first.reference(self._exe, "validate")
        self.reference: dict[Workload, Outcome] = {"train": train, "validate": validate}
        # While it is set, the training workload leaves the other cores to the compilers.
        self.is_beside_builds = False
        self.is_parallel = has_threads or any(o.finished.is_parallel for o in self.reference.values())
        self._first_runs = [] if self.is_parallel or self.is_long else self._try_one_core()

    def _try_one_core(self) -> list[Outcome]:
        """The runs that took turns on it, if they could."""
        alone, count = self.reference["train"], _NOISE_RUNS if self.wall("train") <= _NOISE_SECONDS else 2
        with self.timing("train"):
            runs = self.pool.try_turns(self._exe, "train", alone, count)
            # A program may count its processors, and then must always find as many.
            self.is_parallel = not runs and self.pool.first.run(self._exe, "train").digest != alone.digest
        return runs

    def timing(self, workload: Workload) -> AbstractContextManager[None]:
        cores = self.subject.timer.cores
        if workload == "train" and self.is_beside_builds:
            return cores.one()
        return cores.all("every" if self.is_parallel or self.is_long else "one" if workload == "train" else "alike")

    def seconds(self, outcome: Outcome, workload: Workload) -> float:
        """Processor time says nothing of how long threads take together."""
        return outcome.processor_seconds if workload == "train" and not self.is_parallel else outcome.seconds

    def note(self, trial: Trial, round_number: int, outcome: Outcome) -> None:
        """Adds a run of the training workload to the trial."""
        parts = tuple(self.seconds(part, "train") for part in outcome.several)
        trial.add_run(round_number, self.seconds(outcome, "train"), parts)
        trial.peaks.append(outcome.finished.peak_bytes)

    def plain_peak(self) -> int:
        """The usual peak memory of the plain build's first runs, in bytes."""
        return statistics.median_low(o.finished.peak_bytes for o in (self.reference["train"], *self._first_runs))

    def wall(self, workload: Workload) -> float:
        """How much of a budget one run takes."""
        return self.reference[workload].finished.wall_seconds + _STARTING_SECONDS * len(self.program.manifest.runs)

    def paired(
        self,
        names: Iterable[Name],
        side: Callable[[Name], Candidate],
        workload: Workload,
        rounds: int,
        chance: random.Random,
    ) -> Iterator[dict[Name, Outcome | Rejection]]:
        """`side` is asked anew for each round. Raises ProgramError if a plain build fails."""

        def run(order: list[Name], _: int) -> list[Outcome | Rejection]:
            return self._run_each(in_parallel(side, order), workload)

        return paired_rounds(names, run, rounds, chance, lambda found: isinstance(found, Rejection))

    def run(self, side: Candidate, workload: Workload) -> Outcome:
        """Raises Rejection."""
        if isinstance(found := self._run_each([side], workload)[0], Rejection):
            raise found
        return found

    def _run_each(self, sides: Sequence[Candidate], workload: Workload) -> list[Outcome | Rejection]:
        plain = self.reference[workload]
        limits = process.Limits(
            _PATIENCE * plain.finished.wall_seconds + _SPARE_SECONDS,
            _APPETITE * plain.finished.peak_bytes + _SPARE_BYTES,
        )
        runs = [Run(side.exe, side.env, side.patience, None if side.is_plain else limits) for side in sides]
        with self.timing(workload):
            if workload == "train":
                outcomes = self.pool.together(runs, workload, plain.digest)
            else:
                outcomes = self.pool.alone(runs, workload)
            return [self._judged(outcome, side, workload) for outcome, side in zip(outcomes, sides, strict=True)]

    def hardware_counts(self) -> dict[str, float]:
        return count_children(lambda: self.run(Candidate(self._exe, is_plain=True), "train"))

    def judge_workloads(self) -> list[str]:
        """Warnings about noise. Raises ProgramError if a workload is too short to tell builds apart."""
        manifest = self.program.manifest
        for name, outcome in self.reference.items():
            for index, part in enumerate(outcome.parts):
                # A time that the workload prints leaves its start-up out, and has a unit of its own.
                is_printed = part.own_time and not part.regions
                if not is_printed and (seconds := part.processor_seconds) < _SHORTEST_SECONDS:
                    raise ProgramError(
                        f"{manifest.where(index)} {name} is too short to judge: it computes for"
                        f" {1000 * seconds:.1f} ms, most of it start-up. Give it a larger input or more repetitions,"
                        " so that it takes 100 ms or more."
                    )
        unchecked = [
            f"{manifest.where(index)} is a benchmark's report, of which only the names, labels and errors can be"
            " compared. Run your own tests on the tuned build, or list a file of results under outputs."
            for index, run in enumerate(manifest.runs)
            if reads_report(run, run.train) and not run.outputs
        ]
        return unchecked + self._noise()

    def _noise(self) -> list[str]:
        where = self.program.manifest.where()
        if self.wall("train") > _NOISE_SECONDS:
            return []
        plain = Candidate(self._exe, is_plain=True)
        self._first_runs = self._first_runs or [self.run(plain, "train") for _ in range(_NOISE_RUNS)]
        times = [self.seconds(outcome, "train") for outcome in self._first_runs]
        middle = statistics.median(times)
        if (noise := statistics.mean(abs(seconds / middle - 1) for seconds in times)) <= _MOST_NOISE:
            return []
        return [
            f"{where} train is too noisy to judge small gains: its runs differ by {noise:.0%}. Make it do the same work"
            " each time, give it a longer input, and stop other work on this machine."
        ]

    def _judged(self, outcome: Outcome, side: Candidate, workload: Workload) -> Outcome | Rejection:
        expected = self.reference[workload].digest
        if not (difference := self.pool.first.difference(outcome, expected, self._exe, workload)):
            return outcome
        if side.is_plain:
            raise ProgramError(
                f"{self.program.manifest.path}: [run] {workload} {difference}\n  in a plain build that at most had its"
                " functions in another order. Look for undefined behaviour, or a printed address."
            )
        return Rejection(_kind(outcome), f"[run] {workload} {difference}")


def _kind(outcome: Outcome) -> str:
    if outcome.finished.out_of_memory:
        return "out of memory"
    if outcome.finished.timed_out:
        return "hung"
    return "wrong output" if outcome.ok else "crashed"
