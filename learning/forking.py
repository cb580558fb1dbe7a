"""Chooses which sites to fork, in which scope, and into which actions."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from learning.heuristics import HEURISTIC_OF_FORK

DEFAULT, TWIN = "default", "twin"
# The compiler's own code at each place in a cache line that its 16-byte alignment allows. Together they stand for
# an ordinary build, where the place is chance. Every other fork starts its loop on a cache line.
SHIFTS = ("shift0", "shift16", "shift32", "shift48")
Scope = Literal["loop", "nest", "function"]
# From the narrowest to the widest.
SCOPES: tuple[Scope, ...] = ("loop", "nest", "function")


@dataclass(frozen=True)
class Hotness:
    """Work is counted in IR instructions executed by the training workload."""

    min_work: int = 100_000
    min_entries: int = 100
    min_work_per_entry: int = 100
    max_sites: int = 800
    max_function_size: int = 800
    min_share_of_function: float = 0.3


def choose_scopes(sites: pl.DataFrame, scope: str, limits: Hotness) -> pl.DataFrame:
    """Add `scopes`, in which each site will be forked, and `skipped`, the reason where there is none.

    `sites` has the counts, the sizes `instructions` and `function_size`, `wanted` and `function_can_fork`,
    and the `nest` around each loop with its `nest_entries`, which are 0 where it cannot be forked.
    """
    function = ["unit", "function"]
    work = pl.col("iterations") * pl.col("instructions")
    # Outside its loops, about a third of a function runs on each call.
    function_work = work.sum().over(function) + pl.col("invocations") * pl.col("function_size") / 3
    as_loop = (pl.col("entries") >= limits.min_entries) & (work >= pl.col("entries") * limits.min_work_per_entry)
    as_function = (
        pl.col("function_can_fork")
        & (pl.col("function_size") <= limits.max_function_size)
        & (work.rank("ordinal", descending=True).over(function) == 1)
        & (work >= limits.min_share_of_function * function_work)
        & (pl.col("invocations") >= limits.min_entries)
        & (work >= pl.col("invocations") * limits.min_work_per_entry)
    )
    as_nest = (
        (pl.col("nest_entries") >= limits.min_entries)
        & (work.rank("ordinal", descending=True).over("nest") == 1)
        & (work >= limits.min_share_of_function * work.sum().over("nest"))
        & (work >= pl.col("nest_entries") * limits.min_work_per_entry)
        & (scope == "auto")
    )
    usable = {
        "loop": as_loop & (scope != "function"),
        "nest": as_nest,
        "function": as_function & ~as_nest & (scope != "loop"),
    }
    candidate = pl.col("wanted") & (work >= limits.min_work) & pl.any_horizontal(usable.values())
    skipped = (
        pl.when(~pl.col("wanted"))
        .then(pl.lit("driver"))
        .when(work < limits.min_work)
        .then(pl.lit("cold"))
        .when(~candidate & (pl.col("entries") < limits.min_entries))
        .then(pl.lit("too few invocations"))
        .when(~candidate)
        .then(pl.lit("too short"))
        .when((work * candidate).rank("ordinal", descending=True) > limits.max_sites)
        .then(pl.lit("not among the hottest"))
    )
    flagged = sites.sort("site").with_columns(skipped=skipped, **{f"as_{name}": usable[name] for name in SCOPES})
    chosen = [pl.when(pl.col("skipped").is_null() & pl.col(f"as_{name}")).then(pl.lit(name)) for name in SCOPES]
    return flagged.with_columns(scopes=pl.concat_list(chosen).list.drop_nulls())


def counted_by(scope: str, features: Mapping[str, float]) -> str:
    """The count of a site that a fork's cost is for. The iterations of an inner loop are not always known."""
    if scope == "function" and features["is_nested"]:
        return "invocations"
    return "entries" if scope == "nest" and features["trip_count_varies"] else "iterations"


def forks_of(site: str, actions: Sequence[str], scope: str, share: float) -> list[str]:
    """The controls, then each action with probability `share`. Nests and versions have few, and keep them all.

    Compiling forks is most of the cost, and where loops are plentiful, more loops teach more than more forks of each.
    """
    chance = random.Random(site)
    shifts = SHIFTS if share == 1 else [chance.choice(SHIFTS)]

    def is_taken(action: str) -> bool:
        heuristic = HEURISTIC_OF_FORK[action]
        return scope != "loop" if heuristic.needs_nest else heuristic.adds_copies or chance.random() < share

    return [DEFAULT, TWIN, *shifts, *filter(is_taken, actions)]
