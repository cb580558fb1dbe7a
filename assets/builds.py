from dagster import AssetExecutionContext, MaterializeResult

from assets.programs import programs
from assets.stage import Result, counts, program_asset, run_stage, table
from resources.lab import Lab
from resources.steps.branches import BRANCHES
from resources.steps.stages import BASELINES, FORKS, SITES


@program_asset("build", programs)
def baseline_builds(context: AssetExecutionContext, lab: Lab) -> Result:
    """The plain build of each program, and the output that every other build must give."""
    rows, metadata = run_stage(context, lab, BASELINES)
    return MaterializeResult(metadata=metadata | {"workloads": table(rows.drop("digest"))})


@program_asset("build", baseline_builds)
def branch_counts(context: AssetExecutionContext, lab: Lab) -> Result:
    """Every branch, select and switch that the workloads ran, with its features and how often it went each way."""
    rows, metadata = run_stage(context, lab, BRANCHES)
    return MaterializeResult(metadata=metadata | {"sites": counts(rows, "kind")})


@program_asset("build", baseline_builds)
def counting_builds(context: AssetExecutionContext, lab: Lab) -> Result:
    """Every loop site, with how often the training workload runs it."""
    rows, metadata = run_stage(context, lab, SITES)
    return MaterializeResult(metadata=metadata | {"sites": counts(rows, "skipped", null="hot")})


@program_asset("build", counting_builds)
def forked_builds(context: AssetExecutionContext, lab: Lab) -> Result:
    """Builds with each hot site compiled once for each action, and what the compiler really applied to each fork."""
    rows, metadata = run_stage(context, lab, FORKS)
    return MaterializeResult(metadata=metadata | {"forks": counts(rows, "action")})
