"""Runs one stage of the chain over many programs: what is unchanged is reused, and one bad program is one bad row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl
from dagster import ConfigurableResource
from filelock import BaseFileLock, FileLock

from corpus.errors import ProgramError
from resources import progress
from resources.backends import Backend
from resources.cluster import Cluster
from resources.graal import GraalVm
from resources.llvm import Llvm
from resources.programs import Program, catalogue
from resources.timer import NativeTimer
from resources.warehouse import Warehouse
from timing.process import in_parallel
from warehouse.files import key_of
from warehouse.store import Store

# The tables that are made for each program, in the order of the chain.
STAGES = (
    "programs",
    "baselines",
    "branches",
    "sites",
    "forks",
    "measurements",
    "compilations",
    "raw_observations",
    "filtered_observations",
    "features",
    "validation_runs",
    "validations",
)


@dataclass(frozen=True)
class Step:
    """How one program's partition of a table is made. Its key hashes the partitions it `needs`, and its `inputs`.

    Programs with a role or a compiler that it `skips` have no such partition.
    """

    table: str
    needs: tuple[str, ...]
    inputs: Callable[["Lab", Program], object]
    make: Callable[["Lab", Program], pl.DataFrame]
    skips: tuple[str, ...] = ("counted",)

    def applies_to(self, program: Program) -> bool:
        return program.role not in self.skips and program.compiler not in self.skips


@dataclass
class Outcome:
    table: str
    made: list[str] = field(default_factory=list)
    reused: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)

    @property
    def passed(self) -> list[str]:
        return sorted(self.made + self.reused)


class Lab(ConfigurableResource["Lab"]):
    """The compilers, the timer, the warehouse and the cluster, as every stage needs them together."""

    llvm: Llvm
    graal: GraalVm
    timer: NativeTimer
    warehouse: Warehouse
    cluster: Cluster

    @property
    def store(self) -> Store:
        return self.warehouse.open()

    def read(self, table: str, program: Program) -> pl.DataFrame:
        return self.store.tables.read(table, [program.name])

    def read_whole(self, table: str, backend: Backend) -> pl.DataFrame:
        return self.store.tables.read(table, [backend.partition])

    def run(self, step: Step, names: Sequence[str]) -> Outcome:
        """Bring the named programs' partitions up to date."""
        outcome, known, store = Outcome(step.table), catalogue(), self.store

        def attempt(name: str) -> None:
            if cause := self.failure(name, before=step.table):
                outcome.failed[name] = cause
            else:
                try:
                    program = known.load(name, store.artefacts)
                    if step.applies_to(program):
                        (outcome.made if self.refresh(step, program) else outcome.reused).append(name)
                    else:
                        outcome.skipped.append(name)
                except (ProgramError, OSError) as error:
                    store.require_space()
                    self.record_failure(name, step.table, str(error))
                    outcome.failed[name] = str(error)
            advance()

        with progress.stage(step.table, len(names)) as advance:
            in_parallel(attempt, names, self.cluster.slots)
        return outcome

    def refresh(self, step: Step, program: Program) -> bool:
        """Whether the partition had to be made. Raises ProgramError."""
        tables = self.store.tables
        with self.holding(program):
            if missing := [table for table in step.needs if not tables.key(table, program.name)]:
                raise ProgramError(f"{program.manifest.path}: has no {missing[0]} yet. Materialise that stage first.")
            if step.table != STAGES[0] and program.key not in self.read(STAGES[0], program)["source_key"]:
                raise ProgramError(f"{program.manifest.path}: its files changed since they were read. Start again.")
            key = self.key(step, program)
            made = not tables.restore(step.table, program.name, key)
            if made:
                rows = step.make(self, program).with_columns(program=pl.lit(program.name))
                tables.write(step.table, program.name, key, rows)
            # A later stage's failure stands until that stage is tried again.
            if (failed := self._failure(program.name)) and STAGES.index(failed[0]) <= STAGES.index(step.table):
                tables.clear("failures", program.name)
        return made

    def holding(self, program: Program) -> BaseFileLock:
        """Keeps another run from moving the program's partitions between the making of a key and of its rows."""
        return FileLock(self.store.home / "locks" / f"{program.name}.lock", is_singleton=True)

    def current(self, names: Sequence[str], steps: Sequence[Step]) -> list[str]:
        """The programs for which these steps have nothing left to do."""
        store, known = self.store, catalogue()

        def is_current(name: str) -> bool:
            if not all(store.tables.key(step.table, name) for step in steps):
                return False
            try:
                program = known.load(name, store.artefacts)
                return all(step.applies_to(program) and self.is_done(step, program) for step in steps)
            except ProgramError:
                return False

        return list(filter(is_current, names))

    def is_done(self, step: Step, program: Program) -> bool:
        return self.store.tables.key(step.table, program.name) == self.key(step, program)

    def key(self, step: Step, program: Program) -> str:
        upstream = {table: self.store.tables.key(table, program.name) for table in step.needs}
        return key_of(step.table, program.name, program.key, upstream, step.inputs(self, program))

    def refresh_whole(self, table: str, backend: Backend, key: str, make: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        """The same for a table that is not divided by program."""
        store = self.store
        with progress.stage(table):
            if not store.tables.restore(table, backend.partition, key):
                store.tables.write(table, backend.partition, key, make())
        store.database.publish()
        return self.read_whole(table, backend)

    def record_failure(self, name: str, stage: str, cause: str) -> None:
        row = pl.DataFrame({"program": [name], "stage": [stage], "cause": [cause]})
        self.store.tables.write("failures", name, key_of(stage, cause), row)

    def failure(self, name: str, before: str) -> str | None:
        """Why the program failed at a stage before this one, if it did."""
        failed = self._failure(name)
        return failed[1] if failed and STAGES.index(failed[0]) < STAGES.index(before) else None

    def _failure(self, name: str) -> tuple[str, str] | None:
        tables = self.store.tables
        return tables.read("failures", [name]).select("stage", "cause").row(0) if tables.key("failures", name) else None


def new_lab(**timer: Any) -> Lab:
    """For work outside a Dagster run."""
    return Lab(llvm=Llvm(), graal=GraalVm(), timer=NativeTimer(**timer), warehouse=Warehouse(), cluster=Cluster())


def on_cluster(step: Step) -> Step:
    """The step, made by a worker if there is a cluster. It may read the program's baselines and sites."""
    return replace(step, make=lambda lab, program: lab.cluster.run(lab, program, step.make, ("baselines", "sites")))
