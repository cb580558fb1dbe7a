"""A full disk, damaged files, two runs at once, and freeing space."""

import os
import shutil
import subprocess

import pytest

from benchmarks.daily.faults import require_whole
from warehouse.store import open_store


def test_two_runs_at_once_complete_over_truncated_files_and_after_cleaning(copied):
    store, before = open_store(copied.home), copied.sql("SELECT count(*) AS n FROM observations")
    with store.in_use():
        assert "a run is using" in copied.forkwise("clean", status=1).stderr
    planned = copied.json("clean", "--dry-run")
    assert copied.json("clean")["bytes"] == planned["bytes"] > 100_000
    assert not any((copied.home / "artefacts" / "builds").iterdir())
    assert copied.json("clean")["bytes"] == 0
    assert copied.json("flags", "--model", "latest")["on"]

    timings = store.tables.read("measurements", ["blur"])["artefact"][0]
    damaged = [*store.artefacts.path("timings", timings).glob("timings/*"), store.database.path]
    damaged += [
        *store.tables.current_files("raw_observations", ["blur"]),
        *copied.home.glob("artefacts/sources/*/tree/*.c"),
    ]
    for path in damaged:
        os.truncate(path, path.stat().st_size // 2)
    require_whole(store, set())
    with copied.started("run") as first, copied.started("run") as second:
        assert (first.wait(800), second.wait(800)) == (0, 0)
    require_whole(store, set())
    assert copied.sql("SELECT count(*) AS n FROM observations") == before


def test_a_disk_that_fills_up_is_named_and_the_next_run_goes_on(session):
    (disk := session.folder / "disk").mkdir()
    private = ["unshare", "-rm", "sh", "-ec"]
    mounting = 'mount -t tmpfs -o size=200m none "$0"\n'
    if not shutil.which("unshare") or subprocess.run([*private, mounting, disk], capture_output=True).returncode:
        pytest.skip("this machine lets no user mount a small file system")
    script = """
        "$@" & run=$!
        until ls "$0"/home/artefacts/builds/*/.receipt.json >/dev/null 2>&1; do kill -0 $run; sleep 0.1; done
        cat /dev/zero >"$0/filler" 2>/dev/null || true
        wait $run && exit 9
        rm "$0/filler"
        "$@" --json
    """
    command = [*private, mounting + script, disk, *session.command("audit", session.corpus / "sums" / "program.toml")]
    done = subprocess.run(
        command, env=session.env | {"FORKWISE_HOME": str(disk / "home")}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert f"error: the disk of {disk}/home is full" in done.stderr
    assert "Traceback" not in done.stderr
    assert '"outputs_match": true' in done.stdout
