"""Picks the sites that tuning forks, and turns their forks' times into decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from learning.audit import wrong_choices
from learning.filtering import Thresholds, filter_observations
from learning.forking import DEFAULT, SCOPES, SHIFTS, TWIN, Hotness, choose_scopes
from learning.tuning.actions import FUNCTION_ACTIONS, GUARD, LOOP_ACTIONS, NEST_ACTIONS

# At one length of a loop there are few samples, so only a lead of this much counts.
_CLEAR = 0.05
_LEAST_SAMPLES = 20
_ADAPTIVE_FORKS = 4
# With less work in an entry, the countdown and the switch would cost more than 1%.
_ADAPTIVE_WORK = 1000
_LEAST_SHARE = 0.01
_SITES = 10
# With fewer instructions in an entry, the timer's probes take about as long as the work.
_LEAST_WORK = 400
# The share of a loop's entries that surely had the value, and the largest that the plugin counts.
_USUAL_SHARE, _LARGEST_GUARDED = 0.6, 2**31 - 1
_GUARDS = 2


@dataclass(frozen=True)
class Finding:
    """`seconds` is what the action would save."""

    site: str
    action: str
    seconds: float


def guards(values: Sequence[str], entries: int, counts: Mapping[str, Mapping[str, int]]) -> list[str]:
    """The actions for a loop's nearly constant values. `counts` has the votes on them, summed over processes."""
    found = []
    for number, votes in enumerate(map(counts.get, values), 1):
        if votes and votes["entries"] >= _USUAL_SHARE * entries:
            usual, disagreement = divmod(votes["iterations"], votes["invocations"])
            found += [f"{GUARD}{number}+is{usual}"] * (not disagreement and usual <= _LARGEST_GUARDED)
    return found[:_GUARDS]


def plan_forks(sites: pl.DataFrame) -> dict[str, dict[str, list[str]]]:
    """For each scope, the forks of each site. `sites` is what `choose_scopes` takes, with `actions`."""
    least = int(_LEAST_SHARE * sites.select((pl.col("iterations") * pl.col("instructions")).sum()).item())
    limits = Hotness(least, 60, _LEAST_WORK, max_sites=_SITES, max_function_size=2500, min_share_of_function=0)
    plans: dict[str, dict[str, list[str]]] = {scope: {} for scope in SCOPES}
    for site, scopes, actions in choose_scopes(sites, "auto", limits).select("site", "scopes", "actions").rows():
        for scope in scopes:
            if wanted := [action for action in actions if scope == _scope_of(action, scopes)]:
                plans[scope][site] = [DEFAULT, TWIN, *SHIFTS, *wanted]
    return {scope: plan for scope, plan in plans.items() if plan}


def _scope_of(action: str, scopes: Sequence[str]) -> str | None:
    """The narrowest of a site's scopes in which a fork can have the action."""
    if action in FUNCTION_ACTIONS:
        return "function"
    is_of_nest = action.partition("+")[0] in NEST_ACTIONS
    return next((scope for scope in scopes if not (is_of_nest and scope == "loop")), None)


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
        .join(forks.filter(pl.col("action").is_in([DEFAULT, *LOOP_ACTIONS])), on=["site", "fork"])
        .with_columns(cost=pl.col("ticks") / pl.col("iterations"))
        .with_columns(own=pl.col("cost").filter(pl.col("action") == DEFAULT).first().over("site", "bucket"))
    )
    best = costs.sort("cost").group_by("site", "bucket").first().filter(pl.col("cost") < (1 - _CLEAR) * pl.col("own"))
    ranked = best.sort((pl.col("own") - pl.col("cost")) * pl.col("iterations"), descending=True)
    return dict(ranked.group_by("site").agg(pl.col("action").unique(maintain_order=True)).rows())


def kept_forks(best: Sequence[str]) -> tuple[str, ...]:
    """The first is the one to beat. LLVM's own choice is always among them, for the inputs that tuning did not see."""
    others = [action for action in dict.fromkeys(best) if action in LOOP_ACTIONS]
    return (*others[: _ADAPTIVE_FORKS - 1], DEFAULT) if others else ()
