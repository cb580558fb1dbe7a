"""The programs of a study. Each is built when it is first needed, and one that fails is left out."""

import functools
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TypeVar

import polars as pl

from compilers.graal import plugin
from compilers.llvm import plugins
from corpus.errors import ProgramError
from corpus.manifest import Workload
from learning.inlining.calls import Calls
from resources import progress
from resources.inlining.arena import Arena, Entrant
from resources.inlining.in_graal import GraalArena
from resources.inlining.in_llvm import LlvmArena, at_level
from resources.inlining.on_worker import WorkerArena
from resources.inlining.studies import NATIVE_IMAGE, Study, program_of
from resources.lab import Lab
from resources.mx import Mx
from resources.programs import Program
from timing.machine import machine
from timing.process import in_parallel
from warehouse.files import key_of
from warehouse.tables import declared_tables

# Raise it when this folder changes what is measured; see builds.REVISION.
REVISION = 2

Result = TypeVar("Result")


@dataclass(frozen=True)
class Builder:
    """The user's Native Image builder: the mx that runs it, and the port that it asks."""

    mx: Mx
    port: int


def _arena(level: str, lab: Lab, program: Program, cleanup: ExitStack) -> Arena:
    return LlvmArena(lab, at_level(program, level), cleanup) if program.compiler == "llvm" else GraalArena(lab, program)


class Field:
    def __init__(self, lab: Lab, study: Study, builder: Builder, cleanup: ExitStack) -> None:
        self.lab, self.study, self._builder, self._cleanup = lab, study, builder, cleanup
        self.failures: dict[str, str] = {}
        self._arenas: dict[str, Arena] = {}
        self.calls = functools.cache(self._calls)
        every = () if study.compiler == NATIVE_IMAGE else (*study.training, *study.held_out)
        self._programs = {name: program_of(lab, name) for name in every}
        if study.compiler == "llvm":
            self.toolchain = lab.llvm.toolchain.name
            self._tools = key_of(lab.llvm.toolchain.identity, plugins.code_key("inline"))
        elif study.compiler == "graal":
            self.toolchain = lab.graal.toolchain.name
            self._tools = key_of(lab.graal.toolchain.identity, plugin.code_key())
        else:
            self.toolchain = shlex.join(["mx", *builder.mx.options])
            self._tools = key_of(builder.mx.model_dump())

    def label(self, name: str) -> str:
        return self._programs[name].name if name in self._programs else name

    def key(self, names: Sequence[str], *inputs: object) -> str:
        """For what is measured on these programs."""
        sources = [(self.label(name), name in self._programs and self._programs[name].key) for name in names]
        return key_of(sources, self.study.level, self._tools, machine(), self.lab.timer.seed, REVISION, *inputs)

    def arena(self, name: str) -> Arena:
        if name not in self._arenas:
            make = functools.partial(_arena, self.study.level)
            if (program := self._programs.get(name)) and self.lab.cluster.takes(program):
                self._arenas[name] = WorkerArena(self.lab, program, self.key([name]), make)
            elif program:
                self._arenas[name] = make(self.lab, program, self._cleanup)
            else:
                from resources.inlining.in_native_image import NativeImageArena

                self._arenas[name] = NativeImageArena(self.lab, self._builder.mx, name, self._builder.port)
        return self._arenas[name]

    def _calls(self, name: str) -> Calls:
        return self.arena(name).calls()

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
            # A JVM has one core, while clang's builds and mx take all.
            is_spread = self.study.compiler == "graal" or (self.study.compiler == "llvm" and self.lab.cluster.address)
            attempts = in_parallel(attempt, names, self.lab.cluster.slots) if is_spread else list(map(attempt, names))
        if names and not any(attempts):
            raise ProgramError(self.failures[self.label(names[0])])
        return [result for found in attempts for result in found]

    def race(self, name: str, entrants: Mapping[str, Entrant], workload: Workload, rounds: int) -> pl.DataFrame:
        """Rows of `inlining_runs`."""
        facts = {"program": self.label(name), "compiler": self.study.compiler, "heuristic": "inline"}
        facts |= {"level": self.study.level, "toolchain": self.toolchain, "machine": machine()}
        rows = [facts | run for run in self.arena(name).race(entrants, workload, rounds)]
        self.lab.store.require_space()
        return pl.DataFrame(rows, declared_tables()["inlining_runs"].schema, strict=False)
