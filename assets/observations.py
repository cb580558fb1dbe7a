import polars as pl
from dagster import AssetExecutionContext, Config, MaterializeResult

from assets.measurements import forked_measurements
from assets.stage import Result, counts, program_asset, run_stage, table
from learning.filtering import Thresholds
from resources.lab import Lab
from resources.steps.observations import filtering
from resources.steps.stages import RAW_OBSERVATIONS


class FilterConfig(Config):
    min_samples: int = Thresholds.min_samples
    min_probes: float = Thresholds.min_probes
    max_twin_gap: float = Thresholds.max_twin_gap
    max_rejected: float = Thresholds.max_rejected


@program_asset("measure", forked_measurements)
def raw_observations(context: AssetExecutionContext, lab: Lab) -> Result:
    """What each fork cost in each run, with the toolchain, the flags and the machine."""
    rows, metadata = run_stage(context, lab, RAW_OBSERVATIONS)
    totals = rows.group_by("toolchain", "machine").agg(pl.col("site").n_unique(), pl.col("samples", "rejected").sum())
    return MaterializeResult(metadata=metadata | {"samples": table(totals)})


@program_asset("measure", raw_observations)
def filtered_observations(context: AssetExecutionContext, config: FilterConfig, lab: Lab) -> Result:
    """Each fork's speedup over an ordinary build. Those too rare, short or noisy stay, with the reason."""
    rows, metadata = run_stage(context, lab, filtering(Thresholds(**config.model_dump())))
    return MaterializeResult(metadata=metadata | {"forks": counts(rows, "dropped", null="kept")})
