"""Two real Dask workers on loopback, each with a home of its own."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client

from checks.schemas import violations
from tests.tuning import FASTER_WITHOUT_PIE, only, program

# What Dask's nanny sets. These workers have none, because it would restart the one that a test kills.
NANNYS = {"MALLOC_TRIM_THRESHOLD_": "65536", "OMP_NUM_THREADS": "1"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def cluster(session, tmp_path_factory):
    """The scheduler's address, and each worker's process and home. Where it can be, the session is hidden from them."""
    address, workers = f"tcp://127.0.0.1:{free_port()}", []
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    hiding = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', str(session.folder)]
    if not shutil.which("unshare") or subprocess.run([*hiding, "true"], capture_output=True).returncode:
        hiding = []
    with ExitStack() as running:

        def start(prefix, *words, env=None):
            command = [*prefix, sys.executable, "-m", "dask", *words, *local]
            process = running.enter_context(subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL))
            running.callback(process.kill)
            return process

        start([], "scheduler", "--port", address.rpartition(":")[2])
        for home in (tmp_path_factory.mktemp("worker") for _ in range(2)):
            words = "worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", home
            workers.append((start(hiding, *words, env=os.environ | NANNYS | {"FORKWISE_HOME": str(home)}), home))
        with Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_trials_genomes_and_the_chain_are_spread_and_a_killed_worker_loses_nothing(session, cluster):
    address, ((doomed, doomed_home), (_, other_home)) = cluster

    def sent():
        return {path.name for home in (doomed_home, other_home) for path in home.glob("worker/artefacts/sources/*/")}

    words = "--budget", "10m", "--out", session.folder / "out", "--scheduler", address, *only("pie", "plt")
    same_environment = 'if (getenv("MALLOC_TRIM_THRESHOLD_")) abort();'
    tuned = session.json("tune", program(session, FASTER_WITHOUT_PIE + same_environment), *words)
    assert (tuned["speedup"], [choice["choice"] for choice in tuned["choices"]]) == (pytest.approx(1.25), ["pie"])
    assert "<svg" in Path(session.json("report")["report"]).read_text().partition('id="search"')[2]
    assert len(sent()) == 1

    words = "--fitness", "size", "--generations", 1, "--population", 4, "--no-rivals", "--level", "Oz"
    session.json("evolve", "blur", "checksum", *words, "--scheduler", address)
    assert session.sql("SELECT DISTINCT programs, failure FROM genomes") == [{"programs": 2, "failure": None}]
    assert len(sent()) == 3

    shutil.rmtree(session.corpus / "checksum")
    with session.started("run", "--layouts", 6, "--repeats", 1, "--scheduler", address) as run:
        while not any(doomed_home.glob("worker/artefacts/timings/*")):
            assert run.poll() is None
            time.sleep(0.01)
        doomed.kill()
        assert run.wait(800) == 0
    assert not (session.home / "artefacts" / "builds").exists()
    assert session.sql("SELECT DISTINCT status FROM programs") == [{"status": "ok"}]
    for table in ("measurements", "raw_observations", "validation_runs"):
        assert violations(table, session.tables.read(table)) == []
    runs = "SELECT count(DISTINCT run) AS n FROM observation_history GROUP BY program, site, scope, action"
    assert session.sql(f"SELECT DISTINCT n FROM ({runs})") == [{"n": 7}]
    counts = "SELECT (SELECT count(*) FROM observation_history) = count(*) AS once, count(DISTINCT program) AS n"
    assert session.sql(f"{counts} FROM observations") == [{"once": True, "n": 2}]
    assert session.sql("SELECT DISTINCT pairs, outputs_match FROM validations") == [{"pairs": 6, "outputs_match": True}]


def test_an_address_that_is_no_scheduler_gets_a_message(session):
    failed = session.forkwise("run", "--scheduler", "nonsense://127.0.0.1:1", status=1)
    assert "the Dask scheduler at nonsense://127.0.0.1:1 cannot be reached" in failed.stderr
