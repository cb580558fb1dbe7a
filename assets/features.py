import polars as pl
from dagster import AssetExecutionContext, MaterializeResult

from assets.observations import filtered_observations
from assets.stage import Result, program_asset, run_stage
from resources.lab import Lab
from resources.steps.observations import FEATURES


@program_asset("learn", filtered_observations)
def features(context: AssetExecutionContext, lab: Lab) -> Result:
    """Each site's features, as the plugin computes them for training and for prediction alike."""
    rows, metadata = run_stage(context, lab, FEATURES)
    measured = rows.select(pl.col("measured").sum()).collect().item()
    count = rows.select(pl.col("names").list.len().max()).collect().item() or 0
    return MaterializeResult(metadata=metadata | {"features": count, "measured sites": measured})
