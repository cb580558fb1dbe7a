"""A program's evaluator on a worker of the cluster, which keeps its builds from one generation to the next."""

import functools
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from operator import methodcaller
from typing import Any

from compilers.interface import Compiler
from compilers.subject import Subject
from corpus.manifest import Workload
from learning.inlining.calls import Calls
from workflows.inlining.evaluator import Candidate, Run
from workflows.remote import kept

MakeEvaluator = Callable[[Any, ExitStack], Any]


class WorkerEvaluator:
    """`key` covers all that `make` depends on."""

    def __init__(self, subject: Subject[Compiler], key: str, make: MakeEvaluator) -> None:
        self._subject, self._key, self._make = subject, key, make

    def calls(self) -> Calls:
        calls: Calls = self.ask(methodcaller("calls"))
        return calls

    def evaluate(self, candidates: Mapping[str, Candidate], workload: Workload, rounds: int) -> list[Run]:
        return list(self.ask(methodcaller("evaluate", candidates, workload, rounds)))

    def ask(self, question: Callable[[Any], Any]) -> Any:
        """Calls `question` with the worker's own evaluator."""
        work = functools.partial(_on_worker, key=self._key, make=self._make, question=question)
        return self._subject.on_worker(work)


def _on_worker(subject: Subject[Compiler], key: str, make: MakeEvaluator, question: Callable[[Any], Any]) -> Any:
    with kept(key, functools.partial(make, subject)) as evaluator:
        return question(evaluator)
