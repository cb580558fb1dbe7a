import polars as pl
from dagster import AssetExecutionContext, Config, MaterializeResult

from assets.builds import baseline_builds
from assets.exports import plugins
from assets.stage import Result, program_asset, run_stage, table
from resources.job_names import FULL_JOBS
from resources.lab import Lab
from resources.steps import candidates, validation


class ValidationConfig(Config):
    # Also time models alone, the counted weights, and clang's PGO. Full jobs do by default.
    breakdown: bool | None = None


@program_asset("validate", plugins, baseline_builds)
def validation_runs(context: AssetExecutionContext, config: ValidationConfig, lab: Lab) -> Result:
    """Shuffled runs of each program in many layouts: plain, plain again, and with a model that never saw it."""
    breakdown = context.job_name in FULL_JOBS if config.breakdown is None else config.breakdown
    step = validation.validation_runs(candidates.broken_down if breakdown else candidates.held_out)
    rows, metadata = run_stage(context, lab, step)
    medians = rows.group_by("program", "policy", "side").agg(pl.col("seconds").median()).sort("program", "side")
    return MaterializeResult(metadata=metadata | {"median seconds": table(medians)})


@program_asset("validate", validation_runs)
def validations(context: AssetExecutionContext, lab: Lab) -> Result:
    """Each program's speedup over the plain compiler, with its interval, rank test and A/A control."""
    rows, metadata = run_stage(context, lab, validation.VALIDATIONS)
    shown = rows.select("program", "policy", "speedup", "ci_low", "ci_high", "control", "verdict", "code_size")
    return MaterializeResult(metadata=metadata | {"speedups": table(shown)})
