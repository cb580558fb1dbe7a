"""Runs several builds of one program against each other, each in its own copy of the program's files."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from corpus.manifest import Manifest, Workload
from timing import process
from timing.limits import memory_bytes
from timing.outcome import Outcome
from timing.own_times import is_self_timed
from timing.tree import Tree
from timing.turns import Turns
from timing.workload import Runner, runner

_MOST_AT_ONCE, _MOST_COPIED_BYTES = 16, 200_000_000


@dataclass(frozen=True)
class Run:
    """Without `limits` it has the manifest's time-out. `patience` multiplies either."""

    exe: Path
    env: Mapping[str, str] = field(default_factory=dict)
    patience: float = 1
    limits: process.Limits | None = None


class RunPool:
    """The caller holds the core."""

    def __init__(self, manifest: Manifest, tree: Tree, cleanup: ExitStack, peak_tool: Path | None = None) -> None:
        self._manifest, self._tree, self._cleanup, self._peak_tool = manifest, tree, cleanup, peak_tool
        self._runners: list[Runner] = []
        self.first = self._runner(0)
        self.takes_turns = False
        self._peak_bytes = 0

    def try_turns(self, plain: Path, workload: Workload, alone: Outcome, count: int) -> list[Outcome]:
        """Finds out whether runs can take turns, and returns those that did.

        They cannot if the program reads the clock itself, or if they disturb each other, as through a port.
        """
        self._peak_bytes = alone.finished.peak_bytes
        size = sum(path.lstat().st_size for path in self._tree.top.rglob("*"))
        if is_self_timed(self._manifest) or size > _MOST_COPIED_BYTES or not self._has_room(count):
            return []
        limits = process.Limits(4 * alone.finished.wall_seconds + 2)
        outcomes = self._in_turns([Run(plain, limits=limits)] * count, workload)
        self.takes_turns = all(outcome.digest == alone.digest for outcome in outcomes)
        return outcomes if self.takes_turns else []

    def alone(self, runs: Sequence[Run], workload: Workload) -> list[Outcome]:
        """One after the other, in this order."""
        return [self._run(run, workload) for run in runs]

    def together(self, runs: Sequence[Run], workload: Workload, expected: str) -> list[Outcome]:
        """In turns, if they can. A result other than `expected` is always that of a run alone."""
        if not (self.takes_turns and len(runs) > 1 and self._has_room(len(runs))):
            return self.alone(runs, workload)
        return [
            outcome if outcome.digest == expected else self._run(run, workload)
            for outcome, run in zip(self._in_turns(runs, workload), runs, strict=True)
        ]

    def _has_room(self, count: int) -> bool:
        return count <= _MOST_AT_ONCE and 2 * count * self._peak_bytes < min(
            psutil.virtual_memory().available, memory_bytes()
        )

    def _runner(self, slot: int) -> Runner:
        while len(self._runners) <= slot:
            self._runners.append(self._cleanup.enter_context(runner(self._manifest, self._tree, self._peak_tool)))
        return self._runners[slot]

    def _in_turns(self, runs: Sequence[Run], workload: Workload) -> list[Outcome]:
        turns = Turns()
        self._runner(len(runs) - 1)
        with process.threads(len(runs)) as pool:
            return list(pool.map(lambda slot: self._run(runs[slot], workload, slot, turns), range(len(runs))))

    def _run(self, run: Run, workload: Workload, slot: int = 0, turns: Turns | None = None) -> Outcome:
        return self._runner(slot).run(run.exe, workload, run.env, run.patience, run.limits, turns)
