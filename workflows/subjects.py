"""Pairs programs with their compilers."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from compilers.interface import Compiler
from compilers.registry import COMPILERS
from compilers.subject import Subject, Workers, subject_of
from corpus.errors import ProgramError
from corpus.program import Program, load_program
from resources.cluster import Cluster
from resources.timer import NativeTimer
from timing.timer import Timer
from warehouse import locations
from warehouse.store import Store, open_store
from workflows.catalogue import Catalogue, catalogue
from workflows.remote import ClusterWorkers


@dataclass(frozen=True, eq=False)
class Subjects:
    """It hashes a named program's files once, so it serves one step of a run.

    `manifests` has the run's programs from outside the corpus, by their partitions.
    """

    store: Store
    compilers: Mapping[str, Compiler]
    timer: Timer
    workers: Workers
    manifests: Mapping[str, Path] = field(default_factory=dict)
    _named: dict[str, Subject[Compiler]] = field(default_factory=dict)

    @functools.cached_property
    def catalogue(self) -> Catalogue:
        return catalogue()

    def of(self, program: Program) -> Any:
        """A Subject of the class that the program's compiler has."""
        return subject_of(program, self.compilers[program.compiler], self.store, self.timer, self.workers)

    def named(self, name: str) -> Subject[Compiler]:
        if name not in self._named:
            self._named[name] = self.of(self._load(name))
        return self._named[name]

    def _load(self, name: str) -> Program:
        if name in self.manifests:
            return load_program(self.manifests[name], name)
        if name in self.catalogue.entries:
            return self.catalogue.load(name, self.store.artefacts)
        if len(known := self.store.tables.read("programs", [name])):
            return load_program(Path(known["manifest"][0]), name)
        folder = locations.corpus() or self.store.home / "corpus"
        raise ProgramError(
            f"there is no program called {name!r}. Put its manifest into {folder},"
            " or give it to the job `tune`, `audit` or `compare`."
        )


def plain_subjects(**timer: Any) -> Subjects:
    """For work outside a Dagster run."""
    return Subjects(open_store(locations.home()), COMPILERS, NativeTimer(**timer), ClusterWorkers(Cluster()))
