"""What healthy observations look like as a whole and from night to night, as Great Expectations suites."""

import os
from typing import Any

os.environ["GX_ANALYTICS_ENABLED"] = "false"

import great_expectations as gx
import polars as pl
from great_expectations import expectations as expect
from great_expectations.data_context.types.base import ProgressBarsConfig

from learning.filtering import noise_between_forks_and_runs
from learning.forking import DEFAULT, TWIN

_MAX_MEDIAN_TWIN_GAP = 0.015


def unmet_expectations(raw: pl.LazyFrame, filtered: pl.LazyFrame) -> list[str]:
    """Judges the compiler's own fork of each site that could be timed, the noisy ones included."""
    unit = ["program", "site", "scope"]
    rejected = pl.col("rejected").sum() / (pl.col("rejected") + pl.col("samples")).sum()
    timer = raw.filter(action=DEFAULT).group_by(unit).agg(pl.col("machine", "probe_ticks").first(), rejected=rejected)
    twins = raw.filter(pl.col("action").is_in([DEFAULT, TWIN])).collect()
    own = filtered.filter(action=DEFAULT).collect()
    gaps = noise_between_forks_and_runs(twins, own).group_by(unit).agg(twin_gap=pl.col("identical_forks").median())
    sites = gaps.join(own.select(*unit, "gain"), on=unit).join(timer.collect(), on=unit)
    if sites.is_empty():
        return ["no site was entered often and long enough to be timed"]
    suite = {
        "identical forks agree within 1.5% at the median": expect.ExpectColumnMedianToBeBetween(
            column="twin_gap", max_value=_MAX_MEDIAN_TWIN_GAP
        ),
        "nine in ten identical forks agree within 15%": expect.ExpectColumnValuesToBeBetween(
            column="twin_gap", max_value=0.15, mostly=0.9
        ),
        "alignment alone gains or loses under 5% at the median": expect.ExpectColumnMedianToBeBetween(
            column="gain", min_value=-0.05, max_value=0.05
        ),
        "at nine in ten sites, under a quarter of the samples are outliers": expect.ExpectColumnValuesToBeBetween(
            column="rejected", max_value=0.25, mostly=0.9
        ),
        "reading the timer takes under 500 ticks": expect.ExpectColumnMedianToBeBetween(
            column="probe_ticks", max_value=500
        ),
        "all observations are of one machine": expect.ExpectColumnUniqueValueCountToBeBetween(
            column="machine", max_value=1
        ),
    }
    return _unmet(suite, sites)


def drift(reference: pl.DataFrame, latest: pl.DataFrame) -> list[str]:
    """Judges what was measured since the reference. Other programs have other gains, so only like meets like."""
    new = latest.join(reference, on=["program", "measured_at"], how="anti")
    if reference.is_empty() or new.is_empty():
        return []
    fork = ["program", "source_key", "site", "scope", "action"]
    rows = new.join(reference.select(*fork, earlier="gain"), on=fork, how="left")
    rows = rows.with_columns(change=(pl.col("gain") - pl.col("earlier")).abs())
    gap, probe = reference.select(pl.col("twin_gap", "probe_ticks").median()).row(0)
    suite = {
        "identical forks differ by at most three times as much as before": expect.ExpectColumnMedianToBeBetween(
            column="twin_gap", max_value=max(3 * gap, _MAX_MEDIAN_TWIN_GAP)
        )
    }
    if probe:
        suite["reading the timer takes half to twice as long as before"] = expect.ExpectColumnMedianToBeBetween(
            column="probe_ticks", min_value=probe / 2, max_value=2 * probe
        )
    if rows["change"].count():
        suite["forks that were measured again gain what they did, within 5%"] = expect.ExpectColumnMedianToBeBetween(
            column="change", max_value=0.05
        )
    return _unmet(suite, rows)


def _unmet(suite: dict[str, Any], rows: pl.DataFrame) -> list[str]:
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    source = context.data_sources.add_pandas("warehouse").add_dataframe_asset("observations")
    batch = source.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": rows.to_pandas()})
    for meaning, expectation in suite.items():
        expectation.meta = {"meaning": meaning}
    outcome = batch.validate(gx.ExpectationSuite("observations", list(suite.values())))
    return [r.expectation_config.meta["meaning"] for r in outcome.results if r.expectation_config and not r.success]
