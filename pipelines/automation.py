"""The schedule of nightly retraining, and the sensors that notice new manifests."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dagster import (
    DagsterRunStatus,
    DefaultScheduleStatus,
    DefaultSensorStatus,
    RunRequest,
    RunsFilter,
    ScheduleEvaluationContext,
    SensorEvaluationContext,
    SkipReason,
    schedule,
    sensor,
)

from assets.partitions import add_partitions, listed_programs
from pipelines.dead_runs import fail_dead_runs
from pipelines.jobs import measure, nightly
from workflows.catalogue import catalogue, own_versions
from workflows.errors import USER_ERRORS
from workflows.job_names import AUTOMATION_VARIABLE, COMPILER_TAG, NIGHTLY
from workflows.nightly.settings import Settings, read_settings

_IS_ON = bool(os.environ.get(AUTOMATION_VARIABLE))
_LONGEST_NIGHT_SECONDS = 20 * 3600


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
    """Starts the job `nightly` for each compiler in nightly.toml, unless its last run has not ended."""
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
        tags = {COMPILER_TAG: known.compiler_of(name)}
        yield RunRequest(f"{name} {version}", {"ops": {"measure_stale": {"config": {"programs": [name]}}}}, tags)


@sensor(minimum_interval_seconds=15, default_status=DefaultSensorStatus.RUNNING)
def known_programs(context: SensorEvaluationContext) -> SkipReason:
    """Adds a partition for each new manifest in your corpus folder. It starts no run."""
    add_partitions(context.instance, listed_programs())
    return SkipReason("Every manifest has its partition.")
