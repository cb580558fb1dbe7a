"""Picks the sites that tuning forks, and turns their forks' times into decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from learning.audit import wrong_choices
from learning.filtering import Thresholds, filter_observations
from learning.forking import DEFAULT, SHIFTS, TWIN, Hotness, choose_scopes
from learning.heuristics import ALIGN

# Fewer than an audit has, because compiling forks is paid from the budget.
LOOP_ACTIONS = (
    *(f"unroll{factor}" for factor in (1, 2, 4, 8)),
    *(f"interleave{count}" for count in (1, 2, 4)),
    *(f"width{width}" for width in (1, 4, 8, 16, 32)),
    "peel1",
)
FUNCTION_ACTIONS = ("unprofiled", "branchless", "small", "notables", "vectors128", "vectors256", "vectors512")
# At one length of a loop there are few samples, so only a lead of this much counts.
_CLEAR = 0.05
_LEAST_SAMPLES = 20
_ADAPTIVE_FORKS = 4
# With less work in an entry, the countdown and the switch would cost more than 1%.
_ADAPTIVE_WORK = 1000
_LEAST_SHARE = 0.01
_SITES = 10


@dataclass(frozen=True)
class Finding:
    """`seconds` is what the action would save."""

    site: str
    action: str
    seconds: float


def plan_forks(sites: pl.DataFrame) -> dict[str, dict[str, list[str]]]:
    """For each scope, the forks of each site. `sites` is what `choose_scopes` takes, with `actions`."""
    least = int(_LEAST_SHARE * sites.select((pl.col("iterations") * pl.col("instructions")).sum()).item())
    limits = Hotness(least, min_entries=60, max_sites=_SITES, max_function_size=2500, min_share_of_function=0)
    plans: dict[str, dict[str, list[str]]] = {"loop": {}, "function": {}}
    for site, scopes, actions in choose_scopes(sites, "auto", limits).select("site", "scopes", "actions").rows():
        for scope in scopes:
            wanted = [*FUNCTION_ACTIONS * (scope == "function"), *LOOP_ACTIONS * (scope == scopes[0])]
            plans[scope][site] = [DEFAULT, TWIN, *SHIFTS, *(action for action in wanted if action in actions)]
    return {scope: plan for scope, plan in plans.items() if plan}


def winners(raw: pl.DataFrame, sites: pl.DataFrame) -> list[Finding]:
    """The forks of one scope that won on half of the runs and again on the rest."""
    best = wrong_choices(filter_observations(raw, Thresholds(min_samples=4, max_rejected=0.35)), sites)
    return [Finding(*row) for row in best["site", "action", "seconds_lost"].rows()]


def can_adapt(site: Mapping[str, float]) -> bool:
    work = site["iterations"] * site["instructions"]
    return work >= _ADAPTIVE_WORK * site["entries"] and not site["num_calls"] and bool(site["has_exact_trip_count"])


def by_trip_count(cells: pl.DataFrame, forks: pl.DataFrame) -> dict[str, list[str]]:
    """For each site, the actions that clearly win at some length of the loop, those that save the most first."""
    costs = (
        cells.group_by("site", "fork", "bucket")
        .agg(pl.col("samples", "ticks", "iterations").sum())
        .filter(pl.col("samples") >= _LEAST_SAMPLES)
        .join(forks.filter(~pl.col("action").is_in([TWIN, *SHIFTS, *FUNCTION_ACTIONS])), on=["site", "fork"])
        .with_columns(cost=pl.col("ticks") / pl.col("iterations"))
        .with_columns(own=pl.col("cost").filter(pl.col("action") == DEFAULT).first().over("site", "bucket"))
    )
    best = costs.sort("cost").group_by("site", "bucket").first().filter(pl.col("cost") < (1 - _CLEAR) * pl.col("own"))
    ranked = best.sort((pl.col("own") - pl.col("cost")) * pl.col("iterations"), descending=True)
    return dict(ranked.group_by("site").agg(pl.col("action").unique(maintain_order=True)).rows())


def kept_forks(best: Sequence[str]) -> tuple[str, ...]:
    """The first is the one to beat. LLVM's own choice is always among them, for the inputs that tuning did not see."""
    others = [action for action in dict.fromkeys(best) if action not in (DEFAULT, ALIGN)]
    return (*others[: _ADAPTIVE_FORKS - 1], DEFAULT) if others else ()
