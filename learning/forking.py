"""Chooses which sites to fork, in which scope, and into which actions."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from learning.heuristics import FUNCTION_FORKS

DEFAULT, TWIN = "default", "twin"
# The compiler's own code at each place in a cache line that its 16-byte alignment allows. Together they stand for
# an ordinary build, where the place is chance. Every other fork starts its loop on a cache line.
SHIFTS = ("shift0", "shift16", "shift32", "shift48")
SCOPES: tuple[Literal["loop", "function"], ...] = ("loop", "function")


@dataclass(frozen=True)
class Hotness:
    """Work is counted in IR instructions executed by the training workload."""

    min_work: int = 100_000
    min_entries: int = 100
    min_work_per_entry: int = 100
    max_sites: int = 200
    max_function_size: int = 800
    min_share_of_function: float = 0.3


def choose_scopes(sites: pl.DataFrame, scope: str, limits: Hotness) -> pl.DataFrame:
    """Add `scopes`, in which each site will be forked, and `skipped`, the reason where there is none.

    `sites` has the counts, the sizes `instructions` and `function_size`, and `wanted` and `function_can_fork`.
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
    usable = {"loop": as_loop & (scope != "function"), "function": as_function & (scope != "loop")}
    candidate = pl.col("wanted") & (work >= limits.min_work) & (usable["loop"] | usable["function"])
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


def forks_of(site: str, actions: Sequence[str], scope: str, share: float) -> list[str]:
    """The controls, then each action with probability `share`. Those for a whole function are few, and all taken.

    Compiling forks is most of the cost, and where loops are plentiful, more loops teach more than more forks of each.
    """
    chance = random.Random(site)
    shifts = SHIFTS if share == 1 else [chance.choice(SHIFTS)]
    taken = (a for a in actions if (scope == "function" if a in FUNCTION_FORKS else chance.random() < share))
    return [DEFAULT, TWIN, *shifts, *taken]
