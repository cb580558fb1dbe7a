"""Runs stages. What is unchanged is reused, and one bad program is one bad row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import polars as pl

from compilers.interface import Compiler
from compilers.subject import Subject
from corpus.errors import ProgramError
from reports import progress
from timing.process import in_parallel
from warehouse.files import key_of
from warehouse.store import Store
from workflows.chain.stage import Stage
from workflows.chain.stages import BRANCHES, PROGRAMS, STAGES
from workflows.subjects import Subjects

_ORDER = [stage.table for stage in STAGES]


@dataclass
class Outcome:
    """`left_out` has the programs that failed at an earlier stage, with the cause."""

    made: list[str] = field(default_factory=list)
    reused: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    failed: dict[str, Exception] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def causes(self) -> dict[str, str]:
        return self.left_out | {name: str(error) for name, error in self.failed.items()}


def run_stage(stage: Stage, subjects: Subjects, names: Sequence[str]) -> Outcome:
    """Brings the named programs' partitions up to date."""
    outcome, store = Outcome(), subjects.store

    def attempt(name: str) -> None:
        if cause := failure(store, name, before=stage.table):
            outcome.left_out[name] = cause
        else:
            try:
                if stage.applies(subject := subjects.named(name)):
                    with store.holding(name):
                        if name in subjects.manifests:
                            _restore_earlier(stage, subject)
                        (outcome.made if refresh(stage, subject) else outcome.reused).append(name)
                else:
                    outcome.skipped.append(name)
            except (ProgramError, OSError) as error:
                record_failure(store, name, stage.table, error)
                outcome.failed[name] = error
        advance()

    with progress.stage(stage.table, len(names)) as advance:
        in_parallel(attempt, names, subjects.workers.slots)
    return outcome


def run_stages(stages: Iterable[Stage], subject: Subject[Compiler]) -> None:
    """Takes one program through those that apply to it. A failure is recorded, and raised."""
    for stage in stages:
        try:
            if stage.applies(subject):
                refresh(stage, subject)
        except (ProgramError, OSError) as error:
            record_failure(subject.store, subject.program.name, stage.table, error)
            raise


def refresh(stage: Stage, subject: Subject[Compiler]) -> bool:
    """Whether the partition had to be made. Raises ProgramError."""
    tables, name = subject.store.tables, subject.program.name
    with subject.store.holding(name):
        if stage is not PROGRAMS:
            _require_earlier(stage, subject)
        key = data_version(stage, subject)
        if made := not tables.restore(stage.table, name, key):
            is_remote = stage.is_remote(subject.compiler)
            rows = subject.on_worker(stage.make, ("baselines", "sites")) if is_remote else stage.make(subject)
            tables.write(stage.table, name, key, rows.with_columns(program=pl.lit(name)))
        # A later stage's failure stands until that stage is tried again.
        if (failed := _failure(subject.store, name)) and _ORDER.index(failed[0]) <= _ORDER.index(stage.table):
            tables.clear("failures", name)
    return made


def data_version(stage: Stage, subject: Subject[Compiler]) -> str:
    """The key that the program's partition has if it is up to date."""
    program = subject.program
    upstream = {table: subject.store.tables.key(table, program.name) for table in stage.needs}
    return key_of(stage.table, program.name, program.key, upstream, stage.inputs(subject))


def is_current(stage: Stage, subject: Subject[Compiler]) -> bool:
    return subject.store.tables.key(stage.table, subject.program.name) == data_version(stage, subject)


def current(stages: Sequence[Stage], subjects: Subjects, names: Iterable[str]) -> list[str]:
    """The programs for which these stages have nothing left to do."""

    def is_done(name: str) -> bool:
        if not all(subjects.store.tables.key(stage.table, name) for stage in stages):
            return False
        try:
            subject = subjects.named(name)
            return all(stage.applies(subject) and is_current(stage, subject) for stage in stages)
        except ProgramError:
            return False

    return list(filter(is_done, names))


def record_failure(store: Store, name: str, stage: str, error: Exception) -> None:
    """Raises WarehouseError instead if the disk is full, for which no program is to blame."""
    store.require_space()
    row = pl.DataFrame({"program": [name], "stage": [stage], "cause": [str(error)]})
    store.tables.write("failures", name, key_of(stage, str(error)), row)


def failure(store: Store, name: str, before: str) -> str | None:
    """Why the program failed at a stage before this one, if it did."""
    failed = _failure(store, name)
    return failed[1] if failed and _ORDER.index(failed[0]) < _ORDER.index(before) else None


def _failure(store: Store, name: str) -> tuple[str, str] | None:
    tables = store.tables
    return tables.read("failures", [name]).select("stage", "cause").row(0) if tables.key("failures", name) else None


def _restore_earlier(stage: Stage, subject: Subject[Compiler]) -> None:
    """Between two steps of this run, another may have taken the partition for another manifest of the same name."""
    if stage is not PROGRAMS and not is_current(PROGRAMS, subject):
        earlier = STAGES[: _ORDER.index(stage.table)]
        run_stages((found for found in earlier if found is not BRANCHES), subject)


def _require_earlier(stage: Stage, subject: Subject[Compiler]) -> None:
    tables, program = subject.store.tables, subject.program
    if missing := [need for need in STAGES if need.table in stage.needs and not tables.key(need.table, program.name)]:
        raise ProgramError(f"{program.manifest.path}: has no {missing[0].asset} yet. Materialise that asset first.")
    if not tables.key(PROGRAMS.table, program.name):
        refresh(PROGRAMS, subject)
    if program.key not in subject.read(PROGRAMS.table)["source_key"]:
        raise ProgramError(
            f"{program.manifest.path}: its files changed since they were read. Materialise `programs` and the assets"
            " after it again."
        )
