"""Nightly retraining: its job, its schedule, and the sensor that measures new manifests before then."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dagster import (
    AssetCheckEvaluation,
    AssetCheckSeverity,
    AssetKey,
    AssetMaterialization,
    Config,
    DagsterRunStatus,
    DefaultScheduleStatus,
    DefaultSensorStatus,
    Failure,
    MetadataValue,
    OpExecutionContext,
    RunRequest,
    RunsFilter,
    ScheduleEvaluationContext,
    SensorEvaluationContext,
    job,
    op,
    schedule,
    sensor,
)
from pydantic import Field

from assets.stage import explained
from checks import judging
from resources.backends import backend_of
from resources.budgets import budget_seconds
from resources.chain_lock import ChainLock
from resources.dead_runs import fail_dead_runs
from resources.errors import USER_ERRORS
from resources.job_names import AUTOMATION_VARIABLE, COMPILER_TAG, NIGHTLY
from resources.lab import Lab
from resources.nightly import challenge, measuring
from resources.nightly.settings import Settings, read_settings
from resources.programs import catalogue, own_versions

_IS_ON = bool(os.environ.get(AUTOMATION_VARIABLE))
_LONGEST_NIGHT_SECONDS = 20 * 3600


class MeasureConfig(Config):
    programs: list[str] = Field(default=[], description="Names in the corpus. By default, all of the compiler's.")
    budget: str | None = Field(default=None, description="Such as 2h, or 0 for no limit. By default, nightly.toml's.")


class ChallengeConfig(Config):
    fail_on_regression: bool = False


@op
def measure_stale(context: OpExecutionContext, config: MeasureConfig, lab: Lab) -> measuring.Measuring:
    with explained():
        seconds = budget_seconds(config.budget or read_settings().budget)
        found = measuring.measure(lab, backend_of(context.run.tags), config.programs, seconds)
    for name in found.measured:
        context.log_event(AssetMaterialization(["measurements", name]))
    for name, cause in found.failed.items():
        context.log.warning("%s is left out: %s", name, cause)
    if config.programs and len(found.failed) == len(config.programs):
        raise Failure("\n".join(found.failed.values()), allow_retries=False)
    return found


@op
def check_data(context: OpExecutionContext, lab: Lab, measured: measuring.Measuring) -> list[str]:
    """The problems that keep the data from being trained on."""
    with explained():
        backend, lenient = backend_of(context.run.tags), read_settings().warn_only
        found = judging.before_training(lab, backend)
        problems = [f"{kind}: {problem}" for kind in found if kind not in lenient for problem in found[kind]]
        if not problems:
            judging.keep_as_reference(lab, backend)
    for kind, unmet in found.items():
        severity = AssetCheckSeverity.WARN if kind in lenient else AssetCheckSeverity.ERROR
        result = {"passed": not unmet, "severity": severity, "description": "; ".join(unmet) or None}
        context.log_event(AssetCheckEvaluation(AssetKey("nights"), kind, **result))  # type: ignore[arg-type]
    return problems


@op
def retrain(context: OpExecutionContext, lab: Lab, chain: ChainLock, problems: list[str]) -> list[str]:
    if not problems:
        with explained():
            challenge.retrain(lab, backend_of(context.run.tags), read_settings())
    return problems


@op
def challenge_champion(
    context: OpExecutionContext, config: ChallengeConfig, lab: Lab, measured: measuring.Measuring, problems: list[str]
) -> dict[str, Any]:
    with explained():
        backend = backend_of(context.run.tags)
        if problems:
            outcome = challenge.blocked(problems)
        else:
            outcome = challenge.decide(lab, backend, read_settings(), measured.waiting, challenge.race(lab, backend))
        night = challenge.record(lab, backend, measured, outcome)
    context.log_event(AssetMaterialization("nights", metadata={"night": MetadataValue.json(night)}))
    if night["regression"] and config.fail_on_regression:
        raise Failure(f"the challenger is a regression: {night['reason']}.", allow_retries=False)
    return night | {"causes": measured.failed}


@job
def measure() -> None:
    """Measures the programs that are new or stale, and trains nothing."""
    measure_stale()


@job(name=NIGHTLY)
def nightly() -> None:
    """Measures within a budget, retrains, and promotes the new models if they significantly beat those in use."""
    measured = measure_stale()
    challenge_champion(measured, retrain(check_data(measured)))


def _settings_or_defaults() -> Settings:
    """A broken file must not keep the definitions from loading. The run then fails with its message."""
    with suppress(*USER_ERRORS):
        return read_settings()
    return Settings()


@schedule(
    job=nightly,
    cron_schedule=_settings_or_defaults().at,
    execution_timezone=_settings_or_defaults().timezone,
    default_status=DefaultScheduleStatus.RUNNING if _IS_ON else DefaultScheduleStatus.STOPPED,
)
def nightly_retraining(context: ScheduleEvaluationContext) -> Iterator[RunRequest]:
    """A run for each compiler in nightly.toml, unless its last one has not ended."""
    fail_dead_runs(context.instance)
    settings, states = _settings_or_defaults(), DagsterRunStatus
    timer = {"layouts": settings.layouts, "jvm_pairs": settings.layouts} if settings.layouts else {}
    for compiler in dict.fromkeys(settings.compilers):
        tags = {COMPILER_TAG: compiler}
        going = RunsFilter(job_name=NIGHTLY, tags=tags, statuses=[states.QUEUED, states.STARTING, states.STARTED])
        if not any(map(_is_recent, context.instance.get_run_records(going))):
            yield RunRequest(compiler, {"resources": {"timer": {"config": timer}}}, tags)


def _is_recent(record: Any) -> bool:
    """A killed run that still counts as started must not end all retraining."""
    return bool(time.time() - record.create_timestamp.timestamp() < _LONGEST_NIGHT_SECONDS)


@sensor(
    job=measure,
    minimum_interval_seconds=30,
    default_status=DefaultSensorStatus.RUNNING if _IS_ON else DefaultSensorStatus.STOPPED,
)
def new_manifests(context: SensorEvaluationContext) -> Iterator[RunRequest]:
    """Measures each manifest of your corpus folder once, and again when it is edited."""
    fail_dead_runs(context.instance)
    known = catalogue()
    for name, version in own_versions().items():
        tags = {COMPILER_TAG: "graal" if name in known.of("graal") else "llvm"}
        yield RunRequest(f"{name} {version}", {"ops": {"measure_stale": {"config": {"programs": [name]}}}}, tags)
