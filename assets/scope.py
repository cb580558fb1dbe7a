"""Which programs and which compiler a run is about."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from dagster import AssetCheckExecutionContext, AssetExecutionContext, Failure

from assets.partitions import LEFT_TO_THE_JOB, PARTITION_TAG, STAND_IN_TAG
from assets.recording import Context, recorded_in_this_run
from compilers.interface import Compiler
from compilers.registry import DEFAULT, known_name
from corpus.errors import ProgramError
from corpus.manifest import load_manifest
from resources.lab import Lab
from workflows.catalogue import catalogue, own_name, require_timed
from workflows.job_names import COMPILER_OF_JOB, COMPILER_TAG, JOBS, NIGHT_JOBS
from workflows.nightly.measuring import Measuring
from workflows.remote import ClusterWorkers
from workflows.subjects import Subjects

TUNE_OP, AUDIT_OP, COMPARE_OP = "tune_program", "audit_program", "compare_program"
NIGHT_MEASUREMENTS, NIGHT_CHECKS = "night_measurements", "night_checks"
AUDITS = "audits"
Result = TypeVar("Result")


def subjects_of(context: Context | AssetCheckExecutionContext, lab: Lab) -> Subjects:
    return Subjects(lab.store, lab.compilers, lab.timer, ClusterWorkers(lab.cluster), _manifests(context))


def compiler_of(context: Context | AssetCheckExecutionContext, lab: Lab) -> Compiler:
    """Whose models the assets that are not divided by program make."""
    return lab.compilers[known_name(context.run.tags.get(COMPILER_TAG, DEFAULT), f"the tag {COMPILER_TAG}")]


def chosen_partitions(context: AssetExecutionContext) -> list[str]:
    """Those that the user launched the run for, if any."""
    names = context.partition_keys if context.has_partition_key or context.has_partition_key_range else []
    is_open = list(names) in ([LEFT_TO_THE_JOB], [context.run.tags.get(STAND_IN_TAG)])
    return [] if is_open else list(names)


def only_program(context: AssetExecutionContext | AssetCheckExecutionContext) -> str | None:
    """The partition, if the user launched the run for just one."""
    name = context.run.tags.get(PARTITION_TAG)
    return None if name == LEFT_TO_THE_JOB else name


def programs_of(context: AssetExecutionContext, subjects: Subjects) -> Sequence[str]:
    """The manifests in its settings, or what a night has measured, or its partitions, or else its job's programs."""
    if subjects.manifests:
        return list(subjects.manifests)
    if night := night_of(context):
        return [*night.measured, *night.current]
    if chosen := chosen_partitions(context):
        return chosen
    if (job := context.job_name) not in COMPILER_OF_JOB:
        raise ProgramError("the run names no program. Choose a partition, or give a manifest in its settings.")
    if not subjects.catalogue.jobs[job]:
        languages = subjects.compilers[COMPILER_OF_JOB[job]].languages
        raise ProgramError(f"FORKWISE_CORPUS holds no {languages} program for the job {job}.")
    return subjects.catalogue.jobs[job]


def command_of(context: AssetExecutionContext, compiler: Compiler) -> str:
    """The command that does what this run does, for cards and the report."""
    return f"forkwise run {context.job_name if context.job_name in COMPILER_OF_JOB else JOBS[compiler.name][0]}"


def night_of(context: AssetExecutionContext) -> Measuring | None:
    """What the run has measured within its budget, if it is a night."""
    return Measuring(**_earlier_in_the_night(context, NIGHT_MEASUREMENTS)) if context.job_name in NIGHT_JOBS else None


def night_problems(context: AssetExecutionContext) -> list[str]:
    """What keeps a night's data from being trained on. The steps that train and validate then do nothing."""
    return list(_earlier_in_the_night(context, NIGHT_CHECKS)["problems"]) if context.job_name in NIGHT_JOBS else []


def _earlier_in_the_night(context: AssetExecutionContext, asset: str) -> dict[str, Any]:
    """The chain's assets do not depend on a night's, so Dagster would start them even after one of those has failed."""
    if not (found := recorded_in_this_run(context, asset)):
        raise Failure(f"the night cannot go on without {asset}.", allow_retries=False)
    return found


def each_program(context: AssetExecutionContext, names: Sequence[str], work: Callable[[str], Result]) -> list[Result]:
    """A program that fails is left out. Raises ProgramError only if all do."""
    results, causes = [], []
    for name in names:
        try:
            results.append(work(name))
        except ProgramError as error:
            context.log.warning("%s is left out: %s", name, error)
            causes.append(str(error))
    if not results:
        raise ProgramError("\n".join(causes))
    return results


def op_settings(context: Context | AssetCheckExecutionContext, op: str) -> dict[str, Any]:
    """Those that the user gave to another step of this run."""
    ops: Any = context.run.run_config.get("ops") or {}
    return dict((ops.get(op) or {}).get("config") or {})


def _manifests(context: Context | AssetCheckExecutionContext) -> dict[str, Path]:
    found = {}
    for op in (TUNE_OP, AUDIT_OP, COMPARE_OP):
        if text := op_settings(context, op).get("manifest"):
            path, manifest = Path(text), load_manifest(Path(text))
            if op != TUNE_OP:
                require_timed(path)
            # A tuning leaves the chain's tables as they are, so a program of the corpus keeps its partition.
            listed = catalogue().entries.get(manifest.name) if op == TUNE_OP else None
            is_listed = isinstance(listed, Path) and listed.resolve() == manifest.path
            found[manifest.name if is_listed else own_name(path)] = path
    return found
