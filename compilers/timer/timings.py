"""Reads what the timer runtime wrote: one file for each process of a workload."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

_HEADER = "forkwise-timings 1"
_COLUMNS = {
    "cell": ("fork", "bucket", "samples", "rejected", "ticks", "iterations", "segments"),
    "count": ("entries", "iterations", "invocations"),
}


class TimingsError(Exception):
    """A timer file is missing, cut short or malformed."""


@dataclass(frozen=True)
class Timings:
    """`cells` has a row for each site, fork and trip-count bucket; `counts` one for each site that was entered."""

    cells: pl.DataFrame
    counts: pl.DataFrame
    ticks_per_ns: float
    probe_ticks: float


def environment(folder: Path, seed: int) -> dict[str, str]:
    """Makes an instrumented program write its timings into `folder`."""
    folder.mkdir(parents=True)
    return {"FORKWISE_TIMINGS": str(folder), "FORKWISE_SEED": str(seed)}


def read_timings(folder: Path) -> Timings:
    rows: dict[str, list[list[str | int]]] = {"cell": [], "count": []}
    clocks = []
    for path in sorted(folder.iterdir()):
        lines = path.read_text(errors="replace").splitlines()
        try:
            if lines[0] != _HEADER or lines[-1] != "end":
                raise ValueError("it is cut short, or of another format")
            ticks, nanoseconds, probe = map(int, lines[1].split()[1:])
            clocks.append((ticks, nanoseconds, probe))
            for kind, site, *numbers in map(str.split, lines[2:-1]):
                if len(numbers) != len(_COLUMNS[kind]):
                    raise ValueError(f"a {kind} line has {len(numbers)} numbers")
                rows[kind].append([site, *map(int, numbers)])
        except (ValueError, KeyError, IndexError) as error:
            raise TimingsError(f"the timer's file {path} is damaged: {error}") from error
    if not clocks:
        raise TimingsError("the timer wrote nothing. The program must return from main or call exit(), not _exit()")
    ticks, nanoseconds, probe = max(clocks)
    cells, counts = _summed(rows, "cell", ["site", "fork", "bucket"]), _summed(rows, "count", ["site"])
    return Timings(cells, counts, ticks / nanoseconds, probe)


def _summed(rows: dict[str, list[list[str | int]]], kind: str, keys: list[str]) -> pl.DataFrame:
    schema = {"site": pl.String(), **dict.fromkeys(_COLUMNS[kind], pl.Int64())}
    return pl.DataFrame(rows[kind], schema=schema, orient="row").group_by(keys).sum().sort(keys)
