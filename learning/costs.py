"""Turns the timer's sums into one comparable cost for each fork."""

import polars as pl


def fork_costs(cells: pl.DataFrame, forks: pl.DataFrame) -> pl.DataFrame:
    """Ticks per iteration in one run, with the samples behind it, for each row of `forks`.

    A fork that happened to get the long entries would look cheap per iteration and dear per entry. So forks are
    compared within buckets of similar trip counts, and each bucket has the same weight in all of a site's forks.
    """
    bucket = ["site", "bucket"]
    shared = (
        cells.join(forks.group_by("site").len("forks"), on="site")
        .filter(pl.len().over(bucket) == pl.col("forks"))
        .with_columns(weight=pl.col("iterations").sum().over(bucket))
    )
    sums = ("samples", "rejected", "ticks", "iterations", "segments")
    costs = shared.group_by("site", "fork").agg(
        pl.col(sums).sum(),
        cost=(pl.col("ticks") / pl.col("iterations") * pl.col("weight")).sum() / pl.col("weight").sum(),
    )
    return forks.join(costs, on=["site", "fork"], how="left").with_columns(pl.col(sums).fill_null(0))
