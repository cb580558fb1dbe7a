"""Turns the timed runs of linked programs into speedups with intervals."""

from typing import Any

import polars as pl

from learning.statistics import Speedup, geomean_speedup
from learning.verdict import NO_DIFFERENCE, NOT_MEASURED, Comparison, compared, pooled


def alone(heuristic: str) -> str:
    return f"held-out {heuristic} alone"


BASELINE, CONTROL, CANDIDATE = "baseline", "control", "candidate"
# The names of candidates. The first has every model, and the first three never saw the program.
HELD_OUT, WITHOUT_BRANCH, BRANCH_ALONE = "held-out model", "held-out without branch", alone("branch")
TRUE_WEIGHTS, CLANG_PGO = "true weights", "clang PGO"
# The models in use, which a retraining challenges.
CHAMPION = "champion"
CANDIDATES = (WITHOUT_BRANCH, HELD_OUT, BRANCH_ALONE, TRUE_WEIGHTS, CLANG_PGO)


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
    for figure, cost in (("code_size", "code_bytes"), ("compile_time", "compile_seconds")):
        plain, changed = (runs.filter(side=side).select(pl.col(cost).median()).item() for side in (BASELINE, CANDIDATE))
        # A JIT may have compiled nothing.
        row[figure] = changed / plain if plain and changed else 1.0
    row["difference"] = runs["difference"].drop_nulls().first()
    row["outputs_match"] = row["difference"] is None
    found = None
    # A wrong program has no speed.
    if row["outputs_match"]:
        times = paired_times(runs)
        found = compared(*(times[side].to_list() for side in (BASELINE, CONTROL, CANDIDATE)))
    if not found:
        figures = ("speedup", "ci_low", "ci_high", "p_value", "pairs", "control", "control_low", "control_high")
        return row | dict.fromkeys(figures) | {"verdict": NOT_MEASURED if row["outputs_match"] else NO_DIFFERENCE}
    return row | {"control_low": found.control.ci_low, "control_high": found.control.ci_high} | found.figures()


def overall(runs: pl.DataFrame, side: str = CANDIDATE) -> Speedup | None:
    """The geomean over the programs whose results were right."""
    right = runs.filter(pl.col("difference").is_null().all().over("program")).sort("program")
    tables = [paired_times(part) for part in right.partition_by("program")]

    def plain(times: pl.DataFrame) -> pl.Series:
        has_two = side != CONTROL and CONTROL in times.columns
        return pl.Series(pooled(times[BASELINE].to_list(), times[CONTROL].to_list())) if has_two else times[BASELINE]

    ratios = [(plain(times) / times[side]).log().to_list() for times in tables]
    return geomean_speedup(ratios, seed=0) if ratios else None


def judged_over(runs: pl.DataFrame, policy: str, other: str) -> Comparison | None:
    """`over`, with the control of those rounds."""
    gain, control = over(runs, policy, other), overall(runs.filter(policy=policy), CONTROL)
    return Comparison(gain, control) if gain and control else None


def over(runs: pl.DataFrame, policy: str, other: str) -> Speedup | None:
    """One candidate's geomean over another that ran in the same races."""
    candidates = runs.filter(pl.col("policy").is_in([policy, other]), side=CANDIDATE)
    return overall(candidates.with_columns(side=pl.col("policy").replace({policy: CANDIDATE, other: BASELINE})))


def geomeans(runs: pl.DataFrame, validations: pl.DataFrame, policy: str) -> dict[str, Any] | None:
    """One candidate's speedup and costs over all programs, and its worst program."""
    runs, rows = runs.filter(policy=policy), validations.filter(policy=policy)
    if not (gain := overall(runs)) or not (control := overall(runs, CONTROL)):
        return None
    costs = rows.select(pl.col("code_size", "compile_time").log().mean().exp()).row(0, named=True)
    worst = rows.filter("outputs_match").sort("speedup", "program").row(0, named=True)
    found = {"policy": policy, **Comparison(gain, control).figures(), **costs, "programs": len(rows)}
    found |= {f"worst_{name}": worst[name] for name in ("program", "speedup", "ci_high")}
    return found | {"wrong": rows.filter(~pl.col("outputs_match"))["program"].to_list()}
