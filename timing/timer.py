"""What the compilers need of the timer. The resource `NativeTimer` provides it."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from corpus.manifest import Manifest, Workload
from timing.cores import Cores
from timing.outcome import Outcome
from timing.tree import Tree
from timing.workload import Runner

# Each side's rows of `validation_runs`.
Runs = dict[str, list[dict[str, Any]]]
# Each side's outcome, and the costs of its code.
Pair = Mapping[str, tuple[Outcome, Mapping[str, float | None]]]


@dataclass(frozen=True)
class Reference:
    """A program's plain build, and the digest of the output that all other builds must give."""

    manifest: Manifest
    tree: Tree
    exe: Path
    digest: str


@dataclass(frozen=True)
class Comparison:
    """Builds to time against each other. `run` takes the sides in their order, and the number of a pair.

    `advice` follows the error if a plain build gives another output than the reference.
    """

    reference: Reference
    sides: list[str]
    pairs: int
    repeats: int
    run: Callable[[list[str], int], Pair]
    advice: str


class Timer(Protocol):
    seed: int
    forked_runs: int
    kernel_runs: int
    layouts: int
    repeats: int
    jvm_runs: int
    jvm_pairs: int
    monotonic_clock: bool

    @property
    def cores(self) -> Cores: ...

    def time_plain(
        self, manifest: Manifest, tree: Tree, exe: Path, workloads: Sequence[Workload]
    ) -> dict[Workload, Outcome]: ...

    def time_forks(
        self, reference: Reference, exe: Path, folder: Path, seed: int, patience: float, build: str, advice: str
    ) -> float: ...

    def time_pairs(self, comparison: Comparison, checker: Runner, chance: random.Random) -> Runs: ...
