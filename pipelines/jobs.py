"""The jobs that make artefacts. Each is a selection of assets."""

from contextlib import suppress
from typing import Any

from dagster import AssetSelection, define_asset_job

from assets import inlining
from assets.partitions import LEFT_TO_THE_JOB, PARTITION_TAG, STAND_IN_TAG, listed_programs
from assets.scope import NIGHT_MEASUREMENTS
from assets.stages import MEASURED
from compilers.registry import COMPILERS
from corpus.errors import ProgramError
from workflows.catalogue import catalogue
from workflows.job_names import COMPILER_TAG, INLINING_JOBS, MEASURE, NIGHTLY
from workflows.own_program import AUDITING, BEFORE_COMPARING
from workflows.tuning.phases import PHASES

_CHAIN = AssetSelection.groups("build", "measure", "learn", "validate")
_TAGS = {PARTITION_TAG: LEFT_TO_THE_JOB}


def _range_tags(job: str) -> dict[str, str]:
    """A run has either a partition or a range, so the user can replace only the kind that its job has.

    The UI refuses a range of partitions that it does not know, so one of the job's programs stands in for all.
    """
    name = LEFT_TO_THE_JOB
    with suppress(ProgramError):
        own = catalogue().jobs[job]
        name = next((name for name in listed_programs() if name in own), name)
    return dict.fromkeys((*(f"dagster/asset_partition_range_{end}" for end in ("start", "end")), STAND_IN_TAG), name)


def _job(name: str, description: str, *assets: str) -> Any:
    return define_asset_job(name, AssetSelection.assets(*assets).without_checks(), description=description, tags=_TAGS)


CHAINS = [
    define_asset_job(name, _CHAIN, description=description, tags=_range_tags(name) | {COMPILER_TAG: compiler.name})
    for compiler in COMPILERS.values()
    for name, description in compiler.jobs.items()
]
tune = _job(
    "tune", "Finds the fastest or smallest build of one program that gives the same output.", "programs", *PHASES
)
audit = _job(
    "audit",
    "Times the other ways to compile each hot loop of one program, and ranks the loops where the compiler chose wrong.",
    *(stage.asset for stage in AUDITING),
    "audits",
)
compare = _job(
    "compare",
    "Times one program with the models against the plain compiler.",
    *(stage.asset for stage in BEFORE_COMPARING),
    "comparisons",
)
INLINING = [
    _job(INLINING_JOBS[0], "Evolves inlining networks for a few generations, on a small corpus.", *inlining.NAMES),
    _job(
        INLINING_JOBS[1], "Evolves inlining networks on the whole corpus, and times their rivals too.", *inlining.NAMES
    ),
    _job(INLINING_JOBS[2], "Evolves an inlining network in the Native Image builder.", *inlining.NAMES),
    _job(INLINING_JOBS[3], "Evolves all three networks in that builder, and builds their rivals too.", *inlining.NAMES),
]
measure = _job(
    MEASURE, "Measures the programs that are new or have changed, and trains nothing.", NIGHT_MEASUREMENTS, *MEASURED
)
# `night_checks` applies the checks, so that a night whose data fails them is still recorded.
nightly = define_asset_job(
    NIGHTLY,
    (_CHAIN | AssetSelection.groups("nightly")).without_checks(),
    description="Measures within a budget, retrains, and promotes the new models if they beat those in use.",
    tags=_TAGS,
)
