import fcntl
import os
import socket
import sys
from typing import Annotated

import typer

from forkwise import ROOT
from forkwise.output import JobError
from workflows.job_names import AUTOMATION_VARIABLE

_HOST = "127.0.0.1"
# Dagster's notes on its own beta features would fill the screen, and users can do nothing about them.
_QUIET = "ignore:Parameter `backfill_policy`,ignore:Parameter `owners`,ignore:Function `dev_command`"
Nightly = Annotated[bool, typer.Option("--nightly", help="Switch on nightly retraining, as `forkwise daemon` does.")]


def ui(port: Annotated[int, typer.Option(min=1, max=65535)] = 3000, nightly: Nightly = False) -> None:
    """Start Dagster's UI on loopback."""
    try:
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        raise JobError(f"cannot listen on {_HOST}:{port}: {error.strerror}. Choose another with --port.") from error
    has_daemon = not _take_daemons_place()
    print(f"Dagster's UI will be at http://{_HOST}:{port}", flush=True)
    # A second daemon, with the schedule off, would undo the first one's.
    server = ["dagster_webserver"] if has_daemon else ["dagster", "dev"]
    _become([*server, "--host", _HOST, "--port", str(port)], nightly or has_daemon)


def daemon() -> None:
    """Retrain every night, and measure new manifests as they appear, until it is stopped."""
    if not _take_daemons_place():
        raise JobError(
            "a `forkwise daemon` or `forkwise ui` is using this FORKWISE_HOME. Stop it, and start this first."
        )
    _become(["dagster._daemon", "run"], nightly=True)


def _take_daemons_place() -> bool:
    """The lock lasts as long as this process, whatever it becomes."""
    from warehouse import locations
    from warehouse.store import open_store

    descriptor = os.open(open_store(locations.home()).home / ".daemon.lock", os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    os.set_inheritable(descriptor, True)
    return True


def _become(words: list[str], nightly: bool) -> None:
    from dagster import DagsterInstance

    from assets.partitions import add_partitions, listed_programs
    from forkwise.instance import dagster_environment
    from pipelines.dead_runs import fail_dead_runs

    if nightly:
        from workflows.nightly.settings import read_settings

        settings = read_settings()
        print(f"Retraining at {settings.at} ({settings.timezone}), with {settings.budget} for measuring.", flush=True)
    os.environ.update(dagster_environment() | {AUTOMATION_VARIABLE: "1" * nightly})
    os.environ.setdefault("PYTHONWARNINGS", _QUIET)
    with DagsterInstance.get() as instance:
        fail_dead_runs(instance)
        add_partitions(instance, listed_programs())
    os.execv(sys.executable, [sys.executable, "-m", *words, "-m", "pipelines.definitions", "-d", str(ROOT)])
