"""A program's arena on a worker of the cluster, which keeps its builds from one generation to the next."""

import functools
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from operator import methodcaller
from typing import Any

from corpus.manifest import Workload
from learning.inlining.calls import Calls
from resources.inlining.arena import Entrant, Run
from resources.lab import Lab
from resources.programs import Program

MakeArena = Callable[[Lab, Program, ExitStack], Any]


class WorkerArena:
    """`key` covers all that `make` depends on."""

    def __init__(self, lab: Lab, program: Program, key: str, make: MakeArena) -> None:
        self._lab, self._program, self._key, self._make = lab, program, key, make

    def calls(self) -> Calls:
        calls: Calls = self.ask(methodcaller("calls"))
        return calls

    def race(self, entrants: Mapping[str, Entrant], workload: Workload, rounds: int) -> list[Run]:
        return list(self.ask(methodcaller("race", entrants, workload, rounds)))

    def ask(self, question: Callable[[Any], Any]) -> Any:
        """Calls `question` with the worker's own arena."""
        work = functools.partial(_on_worker, key=self._key, make=self._make, question=question)
        return self._lab.cluster.run(self._lab, self._program, work)


def _on_worker(lab: Lab, program: Program, key: str, make: MakeArena, question: Callable[[Any], Any]) -> Any:
    from resources.cluster.worker import kept

    with kept(key, functools.partial(make, lab, program)) as arena:
        return question(arena)
