"""One program in one compiler: how it is built, forked and timed. Each compiler's folder fills this in."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, Protocol, Self, TypeVar

import polars as pl

from compilers.interface import Compiler, Networks
from corpus.errors import ProgramError
from corpus.manifest import Workload
from corpus.program import Program
from corpus.tree import lay_out
from timing.timer import Runs, Timer
from timing.tree import Tree
from warehouse import locations
from warehouse.store import Store

# How many times a workload's time-out a build with probes may take.
INSTRUMENTED_SLOWDOWN = 10

Own = TypeVar("Own", bound=Compiler, covariant=True)
Result = TypeVar("Result")


class Workers(Protocol):
    """The machines that work can be sent to."""

    @property
    def slots(self) -> int:
        """How many tasks are worth starting at once."""

    def count(self) -> int: ...

    def take(self, program: Program) -> bool:
        """Whether this program's work leaves this machine."""

    def run(self, subject: Any, work: Callable[[Any], Result], tables: Sequence[str], affinity: object) -> Result: ...


@dataclass(frozen=True)
class Candidate:
    """A build that a validation times against the plain one. `key` covers all that decides its result.

    `prepare` gets an empty folder, and gives what `Subject.time_builds` takes, or None if there can be no such build.
    It may run on a worker, so it holds no path.
    """

    heuristic: str
    key: object
    prepare: Callable[[Any, Path], object]
    policy_file: Path | None = None


@dataclass(frozen=True, eq=False)
class Subject(ABC, Generic[Own]):
    """Each method that is named for a table gives the program's rows of it, or raises ProgramError."""

    program: Program
    compiler: Own
    store: Store
    timer: Timer
    workers: Workers

    @abstractmethod
    def inputs(self, table: str) -> object:
        """All that this table's rows depend on, apart from the program's files and the earlier tables."""

    @abstractmethod
    def baselines(self) -> pl.DataFrame: ...

    @abstractmethod
    def sites(self) -> pl.DataFrame: ...

    @abstractmethod
    def forks(self) -> pl.DataFrame: ...

    @abstractmethod
    def measurements(self) -> pl.DataFrame: ...

    @abstractmethod
    def raw_observations(self) -> pl.DataFrame: ...

    def branches(self) -> pl.DataFrame:
        """Only a compiler with a branch model is asked."""
        return pl.DataFrame()

    def compilations(self) -> pl.DataFrame:
        """Only a JIT is asked."""
        return pl.DataFrame()

    @abstractmethod
    def with_models(self, policy_file: Path, networks: Networks | None) -> object:
        """What `time_builds` takes for a build with these models."""

    def rivals(self) -> dict[str, Candidate]:
        """What a user could do in place of the models, for a validation's breakdown."""
        return {}

    @abstractmethod
    def time_builds(self, builds: Mapping[str, Any], scratch: Path, chance: random.Random) -> Runs:
        """The runs of these builds, and in the same pairs those of the baseline and the control."""

    @property
    def tree(self) -> Tree:
        return source_tree(self.store, self.program)

    @property
    def baseline_workloads(self) -> list[Workload]:
        return ["train", "validate"] if self.program.validated else ["train"]

    def read(self, table: str) -> pl.DataFrame:
        return self.store.tables.read(table, [self.program.name])

    def expected_digest(self, workload: Workload) -> str:
        if (baselines := self.read("baselines")).is_empty():
            raise ProgramError(f"{self.program.manifest.path}: has no baselines yet. Materialise that stage first.")
        return str(baselines.filter(workload=workload)["digest"].item())

    def on_worker(self, work: Callable[[Self], Result], tables: Sequence[str] = (), affinity: object = None) -> Result:
        """Does the work on the cluster if there is one, with the program's files and its rows of these tables.

        If the result is a frame with the column `artefact`, those timings come back with it.
        """
        return self.workers.run(self, work, tables, affinity) if self.workers.take(self.program) else work(self)


def subject_of(program: Program, compiler: Compiler, store: Store, timer: Timer, workers: Workers) -> Any:
    return import_module(f"{__package__}.{compiler.name}.subject").SUBJECT(program, compiler, store, timer, workers)


def source_tree(store: Store, program: Program) -> Tree:
    """A private copy of the program's files, which is fetched and made once."""

    def copy(folder: Path) -> None:
        (folder / "tree").mkdir()
        root = lay_out(program.manifest, folder / "tree", locations.cache() / "downloads")
        (folder / "root").write_text(str(root.relative_to(folder)))

    folder = store.artefacts.ensure("sources", program.key, copy)
    return Tree(folder / "tree", folder / (folder / "root").read_text(), store.artefacts.path("failures", ""))


def measurement_row(scope: str, run: int, folder: Path) -> dict[str, Any]:
    """`folder` is the artefact of a forked run, with its time in the file `seconds`."""
    finished = datetime.fromtimestamp((folder / "seconds").stat().st_mtime, UTC).replace(tzinfo=None)
    seconds = float((folder / "seconds").read_text())
    return {"scope": scope, "run": run, "artefact": folder.name, "measured_at": finished, "seconds": seconds}
