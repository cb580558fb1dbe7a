import polars as pl
from dagster import AssetExecutionContext, MaterializeResult

from assets.builds import baseline_builds
from assets.exports import plugins
from assets.stage import Result, program_asset, run_stage, table
from resources.lab import Lab
from resources.steps import validation


@program_asset("validate", plugins, baseline_builds)
def validation_runs(context: AssetExecutionContext, lab: Lab) -> Result:
    """Shuffled runs of each program in many layouts: plain, plain again, and with a model that never saw it."""
    rows, metadata = run_stage(context, lab, validation.validation_runs(validation.held_out_policies))
    medians = rows.group_by("program", "policy", "side").agg(pl.col("seconds").median()).sort("program", "side")
    return MaterializeResult(metadata=metadata | {"median seconds": table(medians)})


@program_asset("validate", validation_runs)
def validations(context: AssetExecutionContext, lab: Lab) -> Result:
    """Each program's speedup over plain clang, with its interval, rank test and A/A control."""
    rows, metadata = run_stage(context, lab, validation.VALIDATIONS)
    shown = rows.select("program", "policy", "speedup", "ci_low", "ci_high", "control", "verdict", "code_size")
    return MaterializeResult(metadata=metadata | {"speedups": table(shown)})
