"""Sums up each fork over its runs, and says which are fit to learn from."""

from dataclasses import dataclass

import polars as pl

from learning.forking import DEFAULT, SCOPES, SHIFTS, TWIN

TOO_FEW, TOO_SHORT, TOO_NOISY = "too few invocations", "too short", "too noisy"
OTHER_SCOPE = "the other scope measured better"
REASONS = (TOO_FEW, TOO_SHORT, TOO_NOISY, OTHER_SCOPE)

_UNIT = ["program", "site", "scope"]


@dataclass(frozen=True)
class Thresholds:
    # For each fork, in the mean run.
    min_samples: int = 10
    # A timed stretch must be this many times as long as reading the timer.
    min_probes: float = 1.5
    max_twin_gap: float = 0.03
    # With more outliers than this, the work varies in a way that trip counts miss, and forks keep different samples.
    max_rejected: float = 0.2


def _of(action: str, value: pl.Expr, keys: list[str]) -> pl.Expr:
    return value.filter(pl.col("action") == action).first().over(keys)


def filter_observations(raw: pl.DataFrame, limits: Thresholds) -> pl.DataFrame:
    """One row a fork. `gain` is its log speedup over an ordinary build; `dropped` is null, or the reason."""
    in_run = [*_UNIT, "run"]
    log_cost = pl.col("cost_ns").log()
    # A JIT has no shifts: its forks are not aligned, and lie elsewhere in each run.
    controls = (log_cost.filter(pl.col("action").is_in(names)).mean() for names in (SHIFTS, (DEFAULT, TWIN)))
    ordinary = pl.coalesce(control.over(in_run) for control in controls)
    per_run = raw.with_columns(
        gain=ordinary - log_cost,
        twin_gap=_of(DEFAULT, log_cost, in_run) - _of(TWIN, log_cost, in_run),
        seconds=ordinary.exp() * pl.col("executions") / 1e9,
        # What is picked on these runs is scored on the others.
        picking=pl.col("run") < (pl.col("run").max() + 1) // 2,
    )
    forks = per_run.group_by(*_UNIT, "action").agg(
        pl.col("compiler", "heuristic", "applied", "code_bytes").first(),
        pl.col("gain", "seconds").median(),
        runs=pl.len(),
        samples=pl.col("samples").sum(),
        gain_picking=pl.col("gain").filter("picking").median(),
        gain_scoring=pl.col("gain").filter(~pl.col("picking")).median(),
        # Large gaps of both signs can cancel by luck, so the standard error is a floor.
        twin_gap=pl.max_horizontal(
            pl.col("twin_gap").median().abs(), pl.col("twin_gap").abs().median() / pl.len().sqrt()
        ),
        rejected=pl.col("rejected").sum() / (pl.col("rejected") + pl.col("samples")).sum(),
        probes=pl.col("ticks").sum() / (pl.col("segments") * pl.col("probe_ticks")).sum(),
    )
    too_few = (pl.col("samples") < limits.min_samples * pl.col("runs")) | pl.col("gain").is_null()
    is_control = pl.col("action").is_in([DEFAULT, TWIN, *SHIFTS])
    judged = forks.with_columns(
        added_bytes=pl.col("code_bytes") - _of(DEFAULT, pl.col("code_bytes"), _UNIT),
        dropped=pl.when(too_few | (too_few & is_control).any().over(_UNIT))
        .then(pl.lit(TOO_FEW))
        .when(_of(DEFAULT, pl.col("probes"), _UNIT) < limits.min_probes)
        .then(pl.lit(TOO_SHORT))
        .when((pl.col("twin_gap") > limits.max_twin_gap) | (pl.col("rejected") > limits.max_rejected))
        .then(pl.lit(TOO_NOISY)),
    )
    return _better_scope(judged).sort(*_UNIT, "action")


def _better_scope(forks: pl.DataFrame) -> pl.DataFrame:
    """A wider scope has no fence at each entry of the loop, and has more actions."""
    kept, width = pl.col("dropped").is_null(), pl.col("scope").replace_strict(SCOPES, range(len(SCOPES)), default=0)
    outdone = kept & (width < width.filter(kept).max().over("program", "site"))
    return forks.with_columns(dropped=pl.when(outdone).then(pl.lit(OTHER_SCOPE)).otherwise("dropped"))


def noise_between_forks_and_runs(raw: pl.DataFrame, filtered: pl.DataFrame) -> pl.DataFrame:
    """For each site and run, how far the same code differs from itself.

    `identical_forks` compares the twins as a label would, by the median over all runs. `identical_forks_in_one_run`
    compares them in that run alone, and `separate_runs` one fork with itself in the run before. Sites that were
    dropped as too noisy count here. Leaving them out would flatter the figures.
    """
    untimeable = pl.col("dropped").is_in([TOO_FEW, TOO_SHORT]).fill_null(False)
    log_cost = pl.col("cost_ns").log()
    gaps = {
        "identical_forks": pl.col("gap").median().over(_UNIT),
        "identical_forks_in_one_run": pl.col("gap"),
        "separate_runs": log_cost.diff().over(_UNIT),
    }
    return (
        raw.join(filtered.filter(~untimeable, action=DEFAULT), on=_UNIT, how="semi")
        .with_columns(gap=log_cost - _of(TWIN, log_cost, [*_UNIT, "run"]))
        .filter(action=DEFAULT)
        .sort("run")
        .select(*_UNIT, **{name: gap.abs().exp() - 1 for name, gap in gaps.items()})
    )
