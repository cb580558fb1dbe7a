"""Picks the calls whose inlining is forked, and turns their callers' times into gains."""

from collections.abc import Mapping, Sequence

import polars as pl

from learning.costs import fork_costs
from learning.forking import DEFAULT, TWIN

_CALLERS, _CALLS = 12, 6
_LEAST_CALLS, _LEAST_INVOCATIONS = 5000, 200
_MOST_REJECTED = 0.2


def plan_call_forks(sites: pl.DataFrame) -> dict[str, list[str]]:
    """Each caller's forks. `sites` has a call a row: `caller`, `callee`, `action`, `entries` and `invocations`."""
    hot = sites.filter(pl.col("entries") >= _LEAST_CALLS, pl.col("invocations") >= _LEAST_INVOCATIONS)
    plan: dict[str, list[str]] = {}
    callees = set()
    for caller, callee, action in hot.sort("entries", "site", descending=True)["caller", "callee", "action"].rows():
        # A forked callee has probes that its inlined copy lacks, which would look like a gain.
        if caller in callees or callee in plan or (caller not in plan and len(plan) == _CALLERS):
            continue
        if len(forks := plan.setdefault(caller, [DEFAULT, TWIN])) < 2 + _CALLS:
            forks.append(action)
            callees.add(callee)
    return plan


def call_gains(
    sites: pl.DataFrame, plan: Mapping[str, Sequence[str]], runs: Sequence[pl.DataFrame], ticks: float
) -> pl.DataFrame:
    """Each forked call's `speedup` of its caller, and the `share` of a plain run's `ticks` that it saves.

    The share is 0 unless all runs agree on its sign and it exceeds the gap between the twins.
    """
    rows = [(caller, fork, action) for caller, actions in plan.items() for fork, action in enumerate(actions)]
    forks = pl.DataFrame(rows, ["site", "fork", "action"], orient="row")
    costs = pl.concat(fork_costs(cells, forks).with_columns(run=run) for run, cells in enumerate(runs))
    default, twin = (pl.col("cost").filter(pl.col("action") == a).first().over("site", "run") for a in (DEFAULT, TWIN))
    saved, rejected = pl.col("plain") - pl.col("cost"), pl.col("rejected").sum().over("site")
    gains = (
        costs.with_columns(plain=(default + twin) / 2, gap=(default - twin).abs())
        # The timer drops long samples, so it knows only the short calls of a caller whose time varies.
        .filter(rejected <= _MOST_REJECTED * (rejected + pl.col("samples").sum().over("site")))
        .drop_nulls(["cost", "plain"])
        .group_by(caller="site", action="action")
        .agg(
            speedup=(pl.col("plain") / pl.col("cost")).median(),
            saved=saved.median(),
            is_sure=(saved.sign().n_unique() == 1) & (saved.median().abs() > pl.col("gap").median()),
        )
    )
    share = pl.when("is_sure").then(pl.col("saved") * pl.col("invocations") / ticks).otherwise(0.0)
    return sites.join(gains, on=["caller", "action"]).with_columns(share=share).sort("site")
