"""Runs a Dagster job in this process, with progress bars in place of its log."""

import logging
import os
import signal
import sqlite3
import sys
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from dagster import DagsterInstance, ExecuteInProcessResult
from filelock import FileLock
from rich.console import Console

from forkwise.instance import dagster_environment
from forkwise.output import JobError, warn
from reports import progress
from warehouse import locations
from warehouse.store import open_store


def execute(
    name: str,
    ops: dict[str, Any] | None = None,
    timer: dict[str, int | None] | None = None,
    mx: dict[str, Any] | None = None,
    tags: dict[str, str] | None = None,
    scheduler: str | None = None,
) -> ExecuteInProcessResult:
    """`timer` holds the NativeTimer settings that the user gave, and None for the others."""
    given = {
        "timer": {key: value for key, value in (timer or {}).items() if value is not None},
        "mx": mx,
        "cluster": None if scheduler is None else {"scheduler": scheduler},
    }
    config = {
        "loggers": {"console": {"config": {"log_level": logging.getLevelName(logging.CRITICAL)}}},
        "resources": {resource: {"config": settings} for resource, settings in given.items() if settings},
        **({"ops": {op: {"config": values} for op, values in ops.items()}} if ops else {}),
    }
    store = open_store(locations.home())
    store.require_space()
    try:
        return _execute(name, config, tags)
    except Exception:
        # A full disk shows in many ways, such as an error of Dagster's own database.
        store.require_space()
        raise


def _execute(name: str, config: dict[str, Any], tags: dict[str, str] | None) -> ExecuteInProcessResult:
    os.environ.update(dagster_environment())
    warnings.filterwarnings("ignore", module="dagster|great_expectations|pandera")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    from pipelines.definitions import defs

    job = defs.resolve_job_def(name)
    # Two first runs at once would both create the instance's tables.
    with FileLock(f"{os.environ['DAGSTER_HOME']}/setup.lock"):
        instance = DagsterInstance.get()
    with instance, _held_open(), redirect_stdout(sys.stderr), progress.showing_progress(Console(stderr=True)):
        result = job.execute_in_process(config, instance=instance, raise_on_error=False, tags=tags)
    unmet = [
        f"{check.check_name}: {check.description}" for check in result.get_asset_check_evaluations() if not check.passed
    ]
    for problem in unmet:
        warn(problem)
    if not result.success:
        raise JobError(_cause(result))
    return result


@contextmanager
def _held_open() -> Iterator[None]:
    """Dagster connects to SQLite anew for each query, and closing the last connection writes the whole log back."""
    with closing(sqlite3.connect(Path(os.environ["DAGSTER_HOME"], "history", "runs", "index.db"))) as idle:
        idle.execute("PRAGMA schema_version").fetchall()
        yield


def _cause(result: ExecuteInProcessResult) -> str:
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.user_failure_data and failure.user_failure_data.description:
            return failure.user_failure_data.description
        if error := failure.error:
            while error.cause:
                error = error.cause
            if "Interrupt" in (error.cls_name or ""):
                break
            return f"{event.step_key}: {error.message.strip()}\n  `forkwise ui` has the log of run {result.run_id}."
    return "the run was interrupted. What it finished is stored, and the next run goes on from there."
