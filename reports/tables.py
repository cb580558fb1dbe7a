"""The tables that the report, the UI and the benchmarks show."""

from typing import Any

import polars as pl

from learning.evaluation import best_constant
from learning.forking import DEFAULT, SHIFTS, TWIN

ROLES = {"train": "real programs", "counted": "real programs", "synthetic": "kernels", "test": "test set"}
NOISE = {
    "identical_forks": "identical forks, over all runs",
    "identical_forks_in_one_run": "identical forks, in one run",
    "separate_runs": "one fork, in separate runs",
}


def model_quality(evaluations: pl.DataFrame) -> pl.DataFrame:
    """Each policy's geomean over the programs of each role. Of the constant actions, only the best is kept."""
    parts = [
        part.filter(
            ~pl.col("policy").str.starts_with("always ") | (pl.col("policy") == f"always {best_constant(part)}")
        )
        for part in evaluations.partition_by("heuristic", "role")
    ]
    return (
        pl.concat(parts or [evaluations])
        .group_by("heuristic", pl.col("role").replace(ROLES).alias("programs"), "policy")
        .agg(pl.col("sites").sum(), pl.col("loop_speedup", "estimated_speedup").log().mean().exp())
        .sort("heuristic", "programs", "loop_speedup", descending=[True, False, False])
    )


def noise(gaps: pl.DataFrame) -> list[dict[str, float | str]]:
    return [
        {
            "between": NOISE[name],
            "median": gaps.select(pl.col(name).median()).item(),
            "p90": gaps.select(pl.col(name).quantile(0.9)).item(),
        }
        for name in NOISE
        if gaps[name].count()
    ]


def filter_counts(filtered: pl.DataFrame) -> pl.DataFrame:
    sites = filtered.filter(action=DEFAULT).group_by(outcome=pl.col("dropped").fill_null("kept")).len("sites")
    return sites.sort("sites", descending=True)


def action_effects(filtered: pl.DataFrame) -> pl.DataFrame:
    """For each action: how often LLVM carried it out, and what it then did to the aligned loop."""
    site, own = ["program", "site"], pl.col("action") == DEFAULT
    forks = filtered.filter(pl.col("dropped").is_null(), ~pl.col("action").is_in([TWIN, *SHIFTS])).with_columns(
        changed=pl.col("applied") != pl.col("applied").filter(own).first().over(site),
        gain=pl.col("gain") - pl.col("gain").filter(own).first().over(site),
    )
    gain = pl.col("gain").filter("changed")
    return (
        forks.filter(~own)
        .group_by("action")
        .agg(
            forks=pl.len(),
            changed=pl.col("changed").mean(),
            speedup=gain.mean().exp(),
            wins=(gain > 0.05).mean(),
            losses=(gain < -0.05).mean(),
        )
        .sort(pl.col("action").str.extract("([a-z]+)"), pl.col("action").str.extract(r"(\d+)").cast(int), "action")
    )


def data_overview(filtered: pl.DataFrame, gaps: pl.DataFrame, programs: pl.DataFrame) -> pl.DataFrame:
    """Paper 000's Table 2, with the median difference between identical forks."""
    site = ["program", "site"]
    return (
        filtered.filter(action=DEFAULT)
        .join(programs.select("program", on=pl.col("role").replace(ROLES)), on="program")
        .join(gaps.group_by(site).agg(pl.col("identical_forks").first()), on=site, how="left")
        .group_by("on", "heuristic")
        .agg(forked=pl.len(), kept=pl.col("dropped").is_null().sum(), twin_gap=pl.col("identical_forks").median())
        .sort("on", "heuristic", descending=[True, False])
    )


def tallies(validations: pl.DataFrame) -> dict[str, Any]:
    """The counts of paper 000's Tables 3 and 4."""
    change, verdict = pl.col("speedup") - 1, pl.col("verdict")
    return validations.select(
        faster=(change > 0).sum(),
        significantly_faster=(verdict == "faster").sum(),
        most_faster=change.max().clip(0),
        slower=(change < 0).sum(),
        significantly_slower=(verdict == "slower").sum(),
        most_slower=(-change.min()).clip(0),
    ).row(0, named=True)
