"""A run that was killed stays "started" in Dagster, and ten of those would keep its queue from launching any other."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from dagster import DagsterInstance, DagsterRunStatus, RunsFilter

from warehouse import locations
from warehouse.files import WarehouseError
from warehouse.store import open_store

_GOING = [DagsterRunStatus.STARTING, DagsterRunStatus.STARTED, DagsterRunStatus.CANCELING]
# A run takes the home's lock only once it has loaded.
_GRACE = timedelta(minutes=5)


def fail_dead_runs(instance: DagsterInstance, grace: timedelta = _GRACE) -> None:
    """If no process uses the home, all its runs are dead. An instance of the user's own may have other runs."""
    store = open_store(locations.home())
    going = RunsFilter(statuses=_GOING, updated_before=datetime.now(UTC) - grace)
    if Path(instance.root_directory).resolve() == (store.home / "dagster").resolve() and instance.get_runs_count(going):
        with suppress(WarehouseError), store.unused():
            for run in instance.get_runs(going):
                instance.report_run_failed(run, "Its process ended without a word.")
