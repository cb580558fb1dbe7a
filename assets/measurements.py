import polars as pl
from dagster import AssetExecutionContext, MaterializeResult

from assets.builds import forked_builds
from assets.stage import Result, counts, program_asset, run_stage, table
from resources.lab import Lab
from resources.steps.jvm import COMPILATIONS
from resources.steps.stages import MEASUREMENTS


@program_asset("measure", forked_builds)
def forked_measurements(context: AssetExecutionContext, lab: Lab) -> Result:
    """Runs of the forked builds, each with the baseline's output."""
    rows, metadata = run_stage(context, lab, MEASUREMENTS)
    runs = rows.group_by("program", "scope").agg(runs=pl.len(), seconds=pl.col("seconds").sum()).sort("program")
    compiled, _ = run_stage(context, lab, COMPILATIONS)
    return MaterializeResult(metadata=metadata | {"runs": table(runs), "JIT compilations": counts(compiled, "outcome")})
