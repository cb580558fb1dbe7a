"""`make run` in a new clone with empty caches, then again, and the noise that the first run met."""

import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from forkwise import ROOT
from forkwise.output import print_table
from learning.filtering import noise_between_forks_and_runs
from reports.tables import noise
from warehouse.store import open_store

_SAMPLING_SECONDS = 1.0


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        clone, home = Path(scratch, "clone"), Path(scratch, "home")
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        env = {name: value for name, value in os.environ.items() if not name.startswith("FORKWISE_")}
        env |= {"FORKWISE_HOME": str(home), "XDG_CACHE_HOME": str(Path(scratch, "cache"))}
        first = _make_run(clone, env)
        measured = _measurements(home)
        second = _make_run(clone, env)
        disk = subprocess.check_output(["du", "-sb", scratch], text=True).split()[0]
        tables = open_store(home).tables
        gaps = noise_between_forks_and_runs(tables.read("raw_observations"), tables.read("filtered_observations"))
        print_table(["run", "seconds", "peak memory, GB"], [["from nothing", *first], ["nothing changed", *second]])
        print(
            f"Disk: {int(disk) / 1e9:.1f} GB. Measured again: {len(_measurements(home) - measured)} of {len(measured)}."
        )
        print(f"Sites that could be timed: {gaps.n_unique(['program', 'site', 'scope'])}")
        rows = ([row["between"], f"{row['median']:.2%}", f"{row['p90']:.2%}"] for row in noise(gaps))
        print_table(["difference between", "median", "90th percentile"], rows)


def _make_run(clone: Path, env: dict[str, str]) -> tuple[float, float]:
    """Seconds, and the most memory that all of its processes held together."""
    started, peak = time.monotonic(), 0
    with subprocess.Popen(["make", "run"], cwd=clone, env=env) as make:
        while make.poll() is None:
            with suppress(psutil.Error):
                children = psutil.Process(make.pid).children(recursive=True)
                peak = max(peak, sum(child.memory_info().rss for child in children))
            with suppress(subprocess.TimeoutExpired):
                make.wait(_SAMPLING_SECONDS)
    if make.returncode:
        raise SystemExit("error: make run failed")
    return time.monotonic() - started, peak / 1e9


def _measurements(home: Path) -> set[tuple[Path, int]]:
    patterns = ("artefacts/timings/*/seconds", "warehouse/tables/validation_runs/*/*.parquet")
    return {(path, path.stat().st_mtime_ns) for pattern in patterns for path in home.glob(pattern)}
