"""Turns the timed runs of linked programs into speedups with intervals."""

from typing import Any

import polars as pl

from learning.statistics import Speedup, geomean_speedup, paired_speedup, verdict

BASELINE, CONTROL, CANDIDATE = "baseline", "control", "candidate"


def paired_times(runs: pl.DataFrame) -> pl.DataFrame:
    """A row a layout, a column a side. Noise only adds time, so a layout's fastest run counts.

    A self-timed suite counts as the geomean of its regions.
    """
    fastest = runs.group_by("side", "layout", "region").agg(pl.col("seconds").min())
    times = fastest.group_by("side", "layout").agg(pl.col("seconds").log().mean().exp())
    return times.pivot("side", index="layout", values="seconds").sort("layout")


def summarise(runs: pl.DataFrame) -> dict[str, Any]:
    """The row of `validations` for one program and one policy."""
    row = runs.select("compiler", "heuristic", "policy", "toolchain", "machine").row(0, named=True)
    plain, changed = (runs.filter(side=side).row(0, named=True) for side in (BASELINE, CANDIDATE))
    row["code_size"] = changed["code_bytes"] / plain["code_bytes"]
    row["compile_time"] = changed["compile_seconds"] / plain["compile_seconds"]
    row["difference"] = runs["difference"].drop_nulls().first()
    row["outputs_match"] = row["difference"] is None
    if not row["outputs_match"]:
        # A wrong program has no speed.
        figures = ("speedup", "ci_low", "ci_high", "p_value", "pairs", "control", "control_low", "control_high")
        return row | dict.fromkeys(figures) | {"verdict": "no difference"}
    times = paired_times(runs)
    effect, control = (
        paired_speedup(times[BASELINE].to_list(), times[side].to_list()) for side in (CANDIDATE, CONTROL)
    )
    row |= {"control": control.speedup, "control_low": control.ci_low, "control_high": control.ci_high}
    return row | vars(effect) | {"verdict": verdict(effect, control)}


def overall(runs: pl.DataFrame, side: str = CANDIDATE) -> Speedup | None:
    """The geomean over the programs whose results were right."""
    right = runs.filter(pl.col("difference").is_null().all().over("program")).sort("program")
    tables = [paired_times(part) for part in right.partition_by("program")]
    ratios = [(times[BASELINE] / times[side]).log().to_list() for times in tables]
    return geomean_speedup(ratios, seed=0) if ratios else None
