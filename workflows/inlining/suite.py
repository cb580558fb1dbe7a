"""The programs of a study. Each is built when it is first needed, and one that fails is left out."""

import functools
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TypeVar

import polars as pl

from compilers.interface import Compiler
from compilers.subject import Subject
from corpus.errors import ProgramError
from corpus.manifest import Workload
from learning.inlining.calls import Calls
from reports import progress
from resources.mx import Mx
from timing.machine import machine
from timing.process import in_parallel
from warehouse.files import key_of
from warehouse.revisions import revision
from warehouse.tables import declared_tables
from workflows.inlining.evaluator import Candidate, Evaluator
from workflows.inlining.on_worker import WorkerEvaluator
from workflows.inlining.studies import Study, program_of
from workflows.subjects import Subjects

Result = TypeVar("Result")


@dataclass(frozen=True)
class Builder:
    """The user's Native Image builder: the mx that runs it, and the port that it asks."""

    mx: Mx
    port: int


def _evaluator(study: Study, subject: Subject[Compiler], cleanup: ExitStack) -> Evaluator:
    make = study.inliner.evaluator
    assert make
    return make(subject, study.level, cleanup)


class Suite:
    def __init__(self, subjects: Subjects, study: Study, builder: Builder, cleanup: ExitStack) -> None:
        self.store, self.timer, self._workers = subjects.store, subjects.timer, subjects.workers
        self.study, self._builder, self._cleanup = study, builder, cleanup
        self.inliner, self.compiler = study.inliner, subjects.compilers.get(study.inliner.compiler or "")
        self.failures: dict[str, str] = {}
        self._evaluators: dict[str, Evaluator] = {}
        self.calls = functools.cache(self._calls)
        every = (*study.training, *study.held_out) if self.compiler else ()
        self._subjects: dict[str, Subject[Compiler]] = {n: subjects.of(program_of(subjects, n)) for n in every}
        self._programs = {name: subject.program for name, subject in self._subjects.items()}
        if self.compiler:
            self.toolchain = self.compiler.toolchain.name
            self._tools = key_of(self.compiler.toolchain.identity, self.inliner.code_key())
        else:
            self.toolchain = shlex.join(["mx", *builder.mx.options])
            self._tools = key_of(builder.mx.model_dump())

    def label(self, name: str) -> str:
        return self._programs[name].name if name in self._programs else name

    def key(self, names: Sequence[str], *inputs: object) -> str:
        """For what is measured on these programs."""
        sources = [(self.label(name), name in self._programs and self._programs[name].key) for name in names]
        return key_of(sources, self.study.level, self._tools, machine(), self.timer.seed, revision("inlining"), *inputs)

    def evaluator(self, name: str) -> Evaluator:
        if name not in self._evaluators:
            make = functools.partial(_evaluator, self.study)
            if (subject := self._subjects.get(name)) and self._workers.take(subject.program):
                self._evaluators[name] = WorkerEvaluator(subject, self.key([name]), make)
            elif subject:
                self._evaluators[name] = make(subject, self._cleanup)
            else:
                from workflows.inlining.in_native_image import NativeImageEvaluator

                self._evaluators[name] = NativeImageEvaluator(
                    self.store, self._builder.mx, name, self._builder.port, self.timer.seed
                )
        return self._evaluators[name]

    def _calls(self, name: str) -> Calls:
        return self.evaluator(name).calls()

    def each(self, title: str, names: Sequence[str], work: Callable[[str], Result]) -> list[Result]:
        """Raises ProgramError only if all fail."""

        def attempt(name: str) -> list[Result]:
            try:
                return [] if self.label(name) in self.failures else [work(name)]
            except ProgramError as error:
                self.failures[self.label(name)] = str(error)
                return []
            finally:
                advance()

        with progress.stage(title, len(names)) as advance:
            is_spread = self.inliner.uses_one_core or any(map(self._workers.take, self._programs.values()))
            attempts = in_parallel(attempt, names, self._workers.slots) if is_spread else list(map(attempt, names))
        if names and not any(attempts):
            raise ProgramError(self.failures[self.label(names[0])])
        return [result for found in attempts for result in found]

    def evaluate(self, name: str, candidates: Mapping[str, Candidate], workload: Workload, rounds: int) -> pl.DataFrame:
        """Rows of `inlining_runs`."""
        facts = {"program": self.label(name), "compiler": self.study.compiler, "heuristic": "inline"}
        facts |= {"level": self.study.level, "toolchain": self.toolchain, "machine": machine()}
        rows = [facts | run for run in self.evaluator(name).evaluate(candidates, workload, rounds)]
        self.store.require_space()
        return pl.DataFrame(rows, declared_tables()["inlining_runs"].schema, strict=False)
