"""Completes the manifest of a built project: its program, its libraries and its workloads."""

import glob
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from corpus.errors import ProgramError
from workflows.starting import systems, workloads
from workflows.starting.building import Built
from workflows.starting.draft import Draft, Table
from workflows.starting.request import Commands, Request
from workflows.starting.trying import Tried, tried

_MOST_PROPOSALS, _MOST_FOUND = 6, 3
_PROPOSAL_SECONDS, _SHORTEST_SECONDS = 20, 0.02


@dataclass(frozen=True)
class Chosen:
    """`tried` has the workloads that work, and `problems` says what to fix in the others."""

    draft: Draft
    tried: Sequence[Tried] = ()
    problems: Sequence[str] = field(default_factory=list)


class Chooser:
    def __init__(self, built: Built, request: Request) -> None:
        self._draft, self._build, self._request = built.draft, built.build, request
        self._is_python = built.draft.system == systems.PYTHON
        self._has_command = bool(built.draft.manifest().build.command)
        self.products = workloads.Products(built.build.tree, [], [])
        if self._has_command:
            self.products = workloads.products_of(built.build.tree, built.draft.name)
        if self._is_python:
            in_wheel = [name for name in self.products.libraries if name.startswith(f"{systems.SITE}/")]
            self.products = replace(self.products, programs=[], libraries=in_wheel)
        self.proposals = list(workloads.proposals(self.products)) if self._has_command else []

    def chosen(self) -> Chosen:
        if (exe := self._request.exe) and self._has_command and not self.products.named(exe):
            made = ", ".join(self.products.programs) or "none"
            raise ProgramError(f"--exe {exe}: the build makes no such program. It makes: {made}.")
        found = self._given() if self._request.runs else self._proposed()
        if found.tried and not found.problems and self._has_command:
            return replace(found, draft=self._narrowed(found.draft, set().union(*(one.used for one in found.tried))))
        return found

    def _given(self) -> Chosen:
        given = self._request.workloads
        draft = self._aimed(*(commands.get(key, "") for commands in given for key in ("server", "train")))
        runs = [self._table(commands, draft) for commands in given] if self._has_command else list(draft.runs)
        results, problems = [], []
        for number, run in enumerate(runs):
            try:
                results.append(tried(draft, run, self._build))
                runs[number] = results[-1].run
            except ProgramError as error:
                problems.append(str(error))
        return Chosen(replace(draft, runs=_named(runs)), results, problems)

    def _proposed(self) -> Chosen:
        """Benchmarks that run as they are. Tests are only proposed, since they seldom stand for real use."""
        draft, results = self._aimed(), list[Tried]()
        for command in list(filter(workloads.is_benchmark, self.proposals))[:_MOST_PROPOSALS]:
            attempt = draft if results else self._aimed(command)
            run = {**self._table({"train": command, "validate": command}, attempt), "timeout": _PROPOSAL_SECONDS}
            try:
                result = tried(attempt, run, self._build)
            except ProgramError:
                continue
            if min(result.times) > _SHORTEST_SECONDS:
                draft, results = attempt, [*results, result]
            if len(results) == _MOST_FOUND:
                break
        return Chosen(replace(draft, runs=_named([result.run for result in results]) or draft.runs), results)

    def _aimed(self, *commands: str) -> Draft:
        """With the program that these commands run, or else the likeliest, and with every library."""
        if not self._has_command:
            return self._draft
        named = (workloads.program_in(command, self.products) for command in (self._request.exe or "", *commands))
        exe = next(filter(None, named), next(iter(self.products.programs), None))
        return self._draft.building(exe=exe, library=_globs(self.products.libraries))

    def _table(self, commands: Commands, draft: Draft) -> Table:
        exe = draft.build.get("exe")
        own = {key: workloads.with_built_programs(command, self.products, exe) for key, command in commands.items()}
        table = workloads.table_of(own, self._request)
        if self._is_python:
            return {**table, **{key: workloads.in_package(table[key], self._build.tree) for key in commands}}
        return table

    def _narrowed(self, draft: Draft, used: set[str]) -> Draft:
        """Only what the workloads use is named."""
        if self._is_python:
            return draft.building(library=f"{systems.SITE}/**/*.so")
        programs = [name for name in self.products.programs if name in used]
        libraries = [name for name in self.products.libraries if name in used]
        if not (programs or libraries):
            return draft
        exe = draft.build.get("exe") if draft.build.get("exe") in programs else next(iter(programs), None)
        return draft.building(exe=exe, library=_globs(libraries))


def _globs(libraries: Sequence[str]) -> list[str] | None:
    """They still match when a library's version changes."""
    return sorted({re.sub(r"\.so(\.\d+)+$", ".so*", glob.escape(name)) for name in libraries}) or None


def _named(runs: Sequence[Table]) -> list[Table]:
    """Several workloads are named for their last arguments, if those tell them apart."""
    names = [Path(next((word for word in reversed(run["train"]) if word[:1] != "-"), "")).stem[:30] for run in runs]
    if len(set(names)) == len(runs) > 1 and all(re.fullmatch(r"[\w.-]+", name) for name in names):
        return [{"name": name, **run} for name, run in zip(names, runs, strict=True)]
    return list(runs)
