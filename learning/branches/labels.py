"""What each part of the branch model learns from the counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from learning.labels import Floats
from learning.models import Examples

Part = Literal["chance", "trips", "hot"]

# No group of programs gets more than this share of a model's weight, unless there are too few groups for that.
_LARGEST_SHARE = 0.05
# A function is fully hot once it is called this often for each branch that its program runs.
_HOT_CALL_SHARE = 3e-4
# LLVM treats all longer loops alike, and a loop that is left at once has no finite logarithm.
_LOG_TRIPS = (-4.0, 7.0)


@dataclass(frozen=True)
class Counted:
    """`sites` has the columns of `branches` and each program's `role` and `group`, a row for each of `features`."""

    sites: pl.DataFrame
    features: Floats
    feature_names: Sequence[str]

    def feature(self, name: str) -> Floats:
        return self.features[:, list(self.feature_names).index(name)]

    def where(self, condition: pl.Expr) -> "Counted":
        rows = self.sites.select(condition).to_series()
        return Counted(self.sites.filter(rows), self.features[rows.to_numpy()], self.feature_names)


def arrange(branches: pl.DataFrame, feature_names: Sequence[str]) -> Counted:
    """A site that several programs of one group ran is kept once, from the one that is timed or ran it most."""
    names, is_branch = list(feature_names), pl.col("kind") == "branch"
    estimate = 2 ** pl.col("features").list.get(names.index("llvm_frequency")).cast(pl.Float64)
    once = pl.col("kind").is_in(["branch", "entry"])
    sites = (
        branches.with_columns(
            share=pl.col("executions") / pl.col("executions").filter(is_branch).sum().over("program").clip(1)
        )
        .with_columns(
            leaves_loop=pl.col("features").list.get(names.index("leaves_loop")) * is_branch,
            # The calls that LLVM's estimates would need to explain its work. One long call is hot too.
            work=(pl.col("share").filter(once).sum() / estimate.filter(once).sum()).over("program", "function"),
        )
        .sort(pl.col("role") == "counted", -pl.col("executions"), "program", "site")
        .unique(["group", "site"], keep="first", maintain_order=True)
        .sort("program", "site")
    )
    features = sites["features"].list.to_array(len(names)).to_numpy().astype(np.float32).reshape(-1, len(names))
    return Counted(sites.drop("features"), features, names)


def counted_chance() -> pl.Expr:
    """Half an execution more on each side keeps a chance from being 0 or 1."""
    return (pl.col("taken") + 0.5) / (pl.col("executions") + 1)


def is_predicted() -> pl.Expr:
    """The user's own hints win, so the model is never asked about them."""
    return (pl.col("kind") != "entry") & ~pl.col("hinted")


def chance_examples(data: Counted) -> Examples:
    return _examples(data.where(is_predicted()), pl.col("taken") / pl.col("executions"), pl.lit(1.0), "classification")


def trips_examples(data: Counted) -> Examples:
    """The logarithm of a loop's tests for each exit. An error costs in proportion to how hot the loop is."""
    stays = pl.when(pl.col("leaves_loop") > 0).then(1 - counted_chance()).otherwise(counted_chance())
    heat = (pl.col("share") * 1e5).clip(0.02, 100).sqrt()
    exits = data.where(is_predicted() & (pl.col("leaves_loop") != 0))
    return _examples(exits, (stays / (1 - stays)).log().clip(*_LOG_TRIPS), heat, "regression")


def hot_examples(data: Counted) -> Examples:
    """The entry count of every function, run or not, as a share of a hot function's."""
    heat = (pl.max_horizontal("share", "work") / _HOT_CALL_SHARE).clip(0, 1)
    return _examples(data.where(pl.col("kind") == "entry"), heat, 1 / pl.len().over("program").sqrt(), "classification")


EXAMPLES: dict[Part, Callable[[Counted], Examples]] = {
    "chance": chance_examples,
    "trips": trips_examples,
    "hot": hot_examples,
}


def _examples(
    data: Counted, target: pl.Expr, weight: pl.Expr, task: Literal["regression", "classification"]
) -> Examples:
    rows = data.sites.with_columns(target=target, weight=weight)
    scales = _group_scales(rows)
    weights = rows["weight"].to_numpy() * [scales[group] for group in rows["group"]]
    targets = rows["target"].to_numpy().astype(np.float32)
    return Examples(data.features, data.feature_names, targets[:, None], weights.astype(np.float32)[:, None], task)


def _group_scales(rows: pl.DataFrame) -> dict[str, float]:
    """Scales down the heaviest groups to one common weight, the highest that keeps each within its share."""
    totals = dict(rows.group_by("group").agg(pl.col("weight").sum()).sort("weight").rows())
    share, lighter, cap = max(_LARGEST_SHARE, 2 / max(1, len(totals))), 0.0, float("inf")
    for index, total in enumerate(totals.values()):
        capped = len(totals) - index
        if total > share * (lighter + capped * total):
            cap = share * lighter / (1 - share * capped)
            break
        lighter += total
    return {group: min(1.0, cap / total) for group, total in totals.items()}
