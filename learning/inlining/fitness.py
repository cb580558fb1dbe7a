"""Scores policies against the compiler's own, from the rows of `inlining_runs`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from learning.statistics import geomean_speedup
from learning.validation import BASELINE, CONTROL
from learning.verdict import Comparison, compared, pooled

# What a goal may weigh, and the column that measures it.
METRICS = {
    "reachable": "functions",
    "time": "seconds",
    "size": "code_bytes",
    "memory": "peak_bytes",
    "binary": "binary_bytes",
}
GUARD = "guard"
PRESETS = {"speed": "time=1,size=0.15", "size": "size=1", "reachable": "reachable=1"}
WORST = -1e6
_GUARD_PRICE = 0.25
_MOST_WEIGHT = 100

Goal = Mapping[str, float]


def parse_goal(text: str) -> Goal:
    """Raises ValueError."""
    goal = {GUARD: _GUARD_PRICE}
    for term in PRESETS.get(text, text).split(","):
        name, _, number = (part.strip() for part in term.partition("="))
        try:
            goal[name] = float(number)
        except ValueError:
            goal[name] = math.nan
        if name not in (*METRICS, GUARD) or not 0 <= goal[name] <= _MOST_WEIGHT:
            raise ValueError(
                f"the fitness has the term {term!r}. Give {', '.join(PRESETS)}, or weights from 0 to {_MOST_WEIGHT} for"
                f" {', '.join(METRICS)} and {GUARD}, such as {PRESETS['speed']}."
            )
    if not any(goal.get(name) for name in METRICS):
        raise ValueError(f"the fitness {text!r} weighs nothing. Give one of {', '.join(METRICS)} a weight above 0.")
    return {name: weight for name, weight in goal.items() if weight}


def by_program(runs: pl.DataFrame) -> pl.DataFrame:
    """A row for each program and policy, with each metric as a ratio to the baseline in the same rounds."""
    plain = runs.filter(policy=BASELINE).select("program", "round", *METRICS.values())
    return (
        runs.join(plain, on=["program", "round"], how="left", suffix="_plain", maintain_order="left")
        .group_by("program", "policy", maintain_order=True)
        .agg(
            *((pl.col(c) / pl.col(f"{c}_plain")).log().median().exp().alias(name) for name, c in METRICS.items()),
            pl.col(*METRICS.values(), "decision_ns").median(),
            *((pl.col(count).sum() / pl.col("asked").sum()).fill_nan(None) for count in ("refused", "guarded")),
            pl.col("difference").drop_nulls().first(),
        )
    )


def overall(programs: pl.DataFrame) -> pl.DataFrame:
    """A row a policy: the geomeans of `by_program`, and its first failure."""
    return programs.group_by("policy", maintain_order=True).agg(
        pl.col(*METRICS).log().mean().exp(),
        pl.col("refused", "guarded").mean(),
        pl.col("decision_ns").median(),
        programs=pl.len(),
        failure=(pl.col("program") + ": " + pl.col("difference")).drop_nulls().first(),
    )


def fitness(row: Mapping[str, Any], goal: Goal) -> float:
    """About the percentage by which a row of `overall` beats the baseline."""
    weighed = [(weight, row[name]) for name, weight in goal.items() if name != GUARD]
    if row["failure"] or not all(ratio and math.isfinite(ratio) for _, ratio in weighed):
        return WORST
    loss = sum(weight * math.log(ratio) for weight, ratio in weighed) + goal.get(GUARD, 0) * (row["guarded"] or 0)
    return float(-100 * loss)


def pareto_front(points: Sequence[Sequence[float]]) -> list[bool]:
    """Which points no other beats. Lower is better."""
    every = np.array(points)
    return [not ((every <= point).all(axis=1) & (every < point).any(axis=1)).any() for point in every]


def speedups(runs: pl.DataFrame) -> tuple[list[dict[str, Any]], dict[str, dict[str, Any]]]:
    """Each program's speedup with each policy that kept its results, and each policy's geomean of those."""
    rows: list[dict[str, Any]] = []
    ratios: dict[str, list[list[float]]] = {}
    right = runs.filter(pl.col("seconds").is_not_null().all().over("program", "policy"))
    for (program,), part in right.partition_by("program", as_dict=True).items():
        times = part.pivot("policy", index="round", values="seconds").drop("round").to_dict(as_series=False)
        plain = times.pop(BASELINE)
        for policy, seconds in times.items():
            if found := compared(plain, times[CONTROL], seconds):
                own = replace(found, effect=found.control) if policy == CONTROL else found
                rows.append({"program": program, "policy": policy, **own.figures()})
                against = plain if policy == CONTROL else pooled(plain, times[CONTROL])
                ratios.setdefault(policy, []).append(np.log(np.divide(against, seconds)).tolist())
    means = {policy: geomean_speedup(logs, seed=0) for policy, logs in ratios.items()}
    return rows, {policy: Comparison(mean, means[CONTROL]).figures() for policy, mean in means.items()}
