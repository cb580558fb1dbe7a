from dagster import AssetExecutionContext, MaterializeResult

from assets.stage import Result, program_asset, run_stage, table
from resources.lab import Lab
from resources.steps.sources import PROGRAMS


@program_asset("build")
def programs(context: AssetExecutionContext, lab: Lab) -> Result:
    """Manifests that load, with their sources fetched, hash-checked and copied."""
    rows, metadata = run_stage(context, lab, PROGRAMS)
    return MaterializeResult(metadata=metadata | {"programs": table(rows.select("program", "role", "description"))})
