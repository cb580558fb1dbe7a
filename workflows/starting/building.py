"""Builds a project in a copy, with the first of its build systems that works."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from compilers.errors import ToolchainError
from compilers.registry import tuners_of
from compilers.tuner import FirstBuild, Wishes
from corpus.errors import ProgramError
from corpus.program import Program
from corpus.tree import source_key
from reports import progress
from workflows.starting import systems
from workflows.starting.draft import Draft
from workflows.subjects import Subjects

_MOST_ATTEMPTS = 4


@dataclass(frozen=True)
class Built:
    draft: Draft
    build: FirstBuild


@dataclass(frozen=True)
class Failed:
    draft: Draft
    cause: str


def first_that_builds(subjects: Subjects, drafts: Sequence[Draft], scratch: Path) -> Built | Failed:
    """If none does, the failure of the likeliest."""
    failures = []
    for draft in drafts:
        try:
            found = _with_remedies(subjects, draft, scratch)
        except ToolchainError as error:
            # Another of its build systems may need another compiler.
            if len({other.manifest().build.tuner for other in drafts}) == 1:
                raise
            found = Failed(draft, str(error))
        if isinstance(found, Built):
            return found
        failures.append(found)
    return failures[0]


def _with_remedies(subjects: Subjects, draft: Draft, scratch: Path, attempts: int = _MOST_ATTEMPTS) -> Built | Failed:
    try:
        with progress.stage(f"building with {draft.system}"):
            built = _built(subjects, draft, Path(tempfile.mkdtemp(dir=scratch)).resolve())
    except ProgramError as error:
        if attempts > 1 and (remedied := systems.remedied(draft, str(error))):
            return _with_remedies(subjects, remedied, scratch, attempts - 1)
        return Failed(draft, str(error))
    if not built.build.own["level"] and draft.system == "make" and attempts > 1:
        # The makefile leaves the level to whoever builds it.
        optimised = draft.building(command=systems.compiling_with("-O3") + draft.build["command"])
        return _with_remedies(subjects, optimised, scratch, 1)
    return built


def _built(subjects: Subjects, draft: Draft, folder: Path) -> Built:
    systems.require_tools(draft.build)
    manifest = draft.manifest()
    subject = subjects.of(Program(manifest.name, manifest, source_key(manifest)))
    tuner = tuners_of(manifest, subjects.compilers, Wishes())[0]
    return Built(draft, tuner.first_build(subject, folder))
