"""The jobs that make artefacts. Each is a selection of assets."""

from typing import Any

from dagster import AssetSelection, define_asset_job

from assets import inlining
from assets.partitions import LEFT_TO_THE_JOB, PARTITION_TAG
from assets.scope import NIGHT_MEASUREMENTS
from assets.stages import MEASURED
from compilers.registry import COMPILERS
from workflows.job_names import COMPILER_TAG, INLINING_JOBS, MEASURE, NIGHTLY
from workflows.own_program import AUDITING, BEFORE_COMPARING
from workflows.tuning.phases import PHASES

_CHAIN = AssetSelection.groups("build", "measure", "learn", "validate")
# A run takes either a partition or a range, so the user can put another in the place of only the one that its job has.
_TAGS = {PARTITION_TAG: LEFT_TO_THE_JOB}
_RANGE = {f"dagster/asset_partition_range_{end}": LEFT_TO_THE_JOB for end in ("start", "end")}


def _job(name: str, description: str, *assets: str) -> Any:
    return define_asset_job(name, AssetSelection.assets(*assets).without_checks(), description=description, tags=_TAGS)


CHAINS = [
    define_asset_job(name, _CHAIN, description=description, tags=_RANGE | {COMPILER_TAG: compiler.name})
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
