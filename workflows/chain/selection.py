"""Which programs of the corpus the models learn from, and which they were validated on."""

from collections.abc import Sequence

from compilers.interface import Compiler
from workflows.chain.candidates import Candidates, broken_down, held_out, with_champion
from workflows.chain.running import current, failure
from workflows.chain.stages import (
    BASELINES,
    BRANCHES,
    FEATURES,
    FORKS,
    PROGRAMS,
    RAW_OBSERVATIONS,
    SITES,
    VALIDATIONS,
    validating,
)
from workflows.subjects import Subjects


def usable_programs(subjects: Subjects, compiler: Compiler) -> list[str]:
    """Those that reached the features, in whichever job, with today's sources, compiler and machine."""
    names = _unfailed(subjects, subjects.catalogue.of(compiler.name), "validation_runs")
    return current([FEATURES, RAW_OBSERVATIONS, FORKS, SITES, BASELINES], subjects, names)


def counted_programs(subjects: Subjects, compiler: Compiler, usable: Sequence[str]) -> list[str]:
    """Those with current branch counts: the usable ones, and the ones that are only counted."""
    counted = subjects.store.tables.read("programs", subjects.catalogue.of(compiler.name)).filter(role="counted")
    names = [*usable, *_unfailed(subjects, counted["program"].to_list(), "validation_runs")]
    return current([BRANCHES, PROGRAMS], subjects, names)


def validated_programs(
    subjects: Subjects, usable: Sequence[str], ways: Sequence[Candidates] = (held_out, broken_down, with_champion)
) -> list[str]:
    """Those whose validation is of the current models. An older one says nothing about these."""
    real = _unfailed(subjects, [name for name in usable if subjects.named(name).program.validated], "validations")
    return [name for name in real if any(current([VALIDATIONS, validating(way)], subjects, [name]) for way in ways)]


def _unfailed(subjects: Subjects, names: Sequence[str], before: str) -> list[str]:
    return [name for name in names if not failure(subjects.store, name, before)]
