"""Runs the command line in a new process that is forked from one which has already imported the large libraries."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    [
        *("dagster", "dagster._core.storage.runs.sqlite", "dagster._core.storage.event_log.sqlite", "duckdb", "typer"),
        *("polars", "pandera.polars", "great_expectations", "matplotlib.figure", "matplotlib.backends.backend_svg"),
        *("xgboost", "sklearn.decomposition", "sklearn.linear_model", "sklearn.feature_selection", "pypi_simple"),
    ]
)


def forkwise(words, env, cwd, timeout):
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [Path(scratch, name) for name in ("stdout", "stderr")]
        process = _PROCESSES.Process(target=_main, args=(words, env, cwd, outputs))
        process.start()
        process.join(timeout)
        process.kill()
        process.join()
        return subprocess.CompletedProcess(words, process.exitcode, *(path.read_text() for path in outputs))


def _main(words, env, cwd, outputs):
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    for descriptor, path in enumerate(outputs, start=1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv = ["forkwise", *words]
    from forkwise.cli import main

    main()
