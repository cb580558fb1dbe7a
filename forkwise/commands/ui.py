import os
import socket
import sys
from typing import Annotated

import typer

from forkwise import ROOT
from forkwise.output import JobError

_HOST = "127.0.0.1"


def ui(port: Annotated[int, typer.Option(min=1, max=65535)] = 3000) -> None:
    """Start Dagster's UI on loopback."""
    from forkwise.instance import dagster_environment

    try:
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        raise JobError(f"cannot listen on {_HOST}:{port}: {error.strerror}. Choose another with --port.") from error
    print(f"Dagster's UI will be at http://{_HOST}:{port}", flush=True)
    command = [sys.executable, "-m", "dagster", "dev", "--host", _HOST, "--port", str(port)]
    command += ["-m", "pipelines.definitions", "-d", str(ROOT)]
    os.execve(sys.executable, command, {**os.environ, **dagster_environment()})
