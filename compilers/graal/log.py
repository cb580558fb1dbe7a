"""Reads what the plug-in wrote: one file for each JVM of a workload."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from compilers.errors import ToolchainError
from compilers.timer.timings import TimingsError

_HEADER = "forkwise-graal 1"
_TEXT, _WHOLE = pl.String(), pl.Int64()
_FIELDS: dict[str, dict[str, pl.DataType]] = {
    "compiled": {"function": _TEXT, "in_jdk": _WHOLE, "outcome": _TEXT}
    | dict.fromkeys(("forks", "decided", "code_bytes", "nanoseconds"), _WHOLE)
    | {"cause": _TEXT},
    "call": dict.fromkeys(("features", "graph"), _TEXT),
    "inlining": dict.fromkeys(("asked", "refused", "guarded", "unanswered", "nanoseconds", "peak_bytes"), _WHOLE),
    "unit": {"unit": _TEXT, "function": _TEXT} | dict.fromkeys(("rounds", "empty_samples", "empty_ticks"), _WHOLE),
    "site": dict.fromkeys(("unit", "site", "heuristic", "file"), _TEXT)
    | {"line": _WHOLE, "frequency": pl.Float64()}
    | dict.fromkeys(("own", "actions", "features"), _TEXT),
    "fork": {"unit": _TEXT, "fork": _WHOLE}
    | dict.fromkeys(("site", "action", "applied"), _TEXT)
    | dict.fromkeys(("samples", "rejected", "ticks", "segments"), _WHOLE),
}


@dataclass(frozen=True)
class Log:
    """A site that was compiled more than once is in `sites` and `forks` once, from where it has the most samples.

    `calls` are those of the site's method, in a round if the program has rounds and else in the run.
    """

    compilations: pl.DataFrame
    sites: pl.DataFrame
    forks: pl.DataFrame
    probe_ticks: float | None
    # The calls that Graal's own inlining policy decided, if they were to be logged, and the totals of any policy.
    calls: pl.DataFrame
    inlining: dict[str, int]

    def costs(self) -> dict[str, float | None]:
        """What Graal spent on the program. The JDK's methods are left out, because Graal itself makes them hot."""
        own = self.compilations.filter(in_jdk=0)
        code, time = int(own["code_bytes"].sum()), float(own["nanoseconds"].sum()) / 1e9
        return {"code_bytes": code or None, "compile_seconds": time or None}


def read_log(folder: Path) -> Log:
    rows: dict[str, list[list[str | None]]] = {kind: [] for kind in _FIELDS}
    paths = sorted(folder.iterdir())
    if not paths:
        raise TimingsError("the Graal plug-in wrote nothing, so it was not active. Check [build] jvm_flags")
    try:
        for path in paths:
            lines = path.read_text(errors="replace").split("\n")
            if lines[0] != _HEADER or lines[-2:] != ["end", ""]:
                raise ValueError("it is cut short, or of another format")
            for kind, first, *rest in (line.split("\t") for line in lines[1:-2]):
                if len(rest) + 1 != len(_FIELDS[kind]):
                    raise ValueError(f"a {kind} line has {len(rest) + 1} fields")
                rows[kind].append(
                    [f"{path.name} {first}" if "unit" in _FIELDS[kind] else first, *(f or None for f in rest)]
                )
        frames = {
            kind: pl.DataFrame(rows[kind], dict.fromkeys(fields, _TEXT), orient="row").cast(pl.Schema(fields))
            for kind, fields in _FIELDS.items()
        }
    except (ValueError, KeyError, pl.exceptions.PolarsError) as error:
        raise TimingsError(f"the Graal plug-in's log in {folder} is damaged: {error}") from error
    return _arranged(frames)


def _arranged(frames: dict[str, pl.DataFrame]) -> Log:
    units, sites, forks = frames["unit"], frames["site"], frames["fork"]
    totals = forks.group_by("unit").agg(total=(pl.col("samples") + pl.col("rejected")).sum())
    sites = (
        sites.join(units.join(totals, on="unit"), on="unit", maintain_order="left")
        .sort("total", maintain_order=True)
        .unique("site", keep="last")
        .with_columns(
            pl.col("actions").str.split(","),
            pl.col("features").str.split(",").cast(pl.List(pl.Float32)),
            calls=(pl.col("total") / pl.col("rounds").clip(1)).ceil().cast(pl.Int64),
        )
        .sort("site")
    )
    # The default and its twin belong to every site of their method.
    of_sites = (
        sites.select("unit", "site", "heuristic", "own", "calls")
        .join(forks.rename({"site": "changed"}), on="unit")
        .filter(pl.col("changed").is_null() | (pl.col("changed") == pl.col("site")))
        .with_columns(applied=pl.coalesce("applied", "own"))
        .sort("site", "action")
    )
    empty = units.filter(pl.col("empty_samples") > 0).select((pl.col("empty_ticks") / pl.col("empty_samples")).median())
    return Log(
        frames["compiled"], sites, of_sites, empty.item(), frames["call"], frames["inlining"].sum().row(0, named=True)
    )


@functools.cache
def ticks_per_nanosecond() -> float:
    """On x86, Linux counts two BogoMIPS for each million ticks a second."""
    if found := re.search(r"^bogomips\s*: *([\d.]+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
        return float(found[1]) / 2000
    raise ToolchainError("/proc/cpuinfo does not give the speed of the time-stamp counter, which Graal's forks need.")
