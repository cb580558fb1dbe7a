import os
import socket
import sys
from typing import Annotated

import typer

from forkwise import ROOT
from forkwise.output import JobError
from resources.job_names import AUTOMATION_VARIABLE

_HOST = "127.0.0.1"
Nightly = Annotated[bool, typer.Option("--nightly", help="Switch on nightly retraining, as `forkwise daemon` does.")]


def ui(port: Annotated[int, typer.Option(min=1, max=65535)] = 3000, nightly: Nightly = False) -> None:
    """Start Dagster's UI on loopback."""
    try:
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        raise JobError(f"cannot listen on {_HOST}:{port}: {error.strerror}. Choose another with --port.") from error
    print(f"Dagster's UI will be at http://{_HOST}:{port}", flush=True)
    _become(["dagster", "dev", "--host", _HOST, "--port", str(port)], nightly)


def daemon() -> None:
    """Retrain every night, and measure new manifests as they appear, until it is stopped."""
    _become(["dagster._daemon", "run"], nightly=True)


def _become(words: list[str], nightly: bool) -> None:
    from forkwise.instance import dagster_environment

    if nightly:
        from resources.nightly.settings import read_settings

        settings = read_settings()
        print(f"Retraining at {settings.at} ({settings.timezone}), with {settings.budget} for measuring.", flush=True)
    command = [sys.executable, "-m", *words, "-m", "pipelines.definitions", "-d", str(ROOT)]
    os.execve(sys.executable, command, {**os.environ, **dagster_environment(), AUTOMATION_VARIABLE: "1" * nightly})
