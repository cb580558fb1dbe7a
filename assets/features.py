import polars as pl
from dagster import AssetExecutionContext, MaterializeResult

from assets.observations import filtered_observations
from assets.stage import Result, program_asset, run_stage
from compilers.llvm.features import loop_features
from resources.lab import Lab
from resources.steps.observations import FEATURES


@program_asset("learn", filtered_observations)
def features(context: AssetExecutionContext, lab: Lab) -> Result:
    """Each site's features, as the plugin computes them for training and for prediction alike."""
    rows, metadata = run_stage(context, lab, FEATURES)
    measured = rows.select(pl.col("measured").sum()).collect().item()
    return MaterializeResult(metadata=metadata | {"features": len(loop_features()), "measured sites": measured})
