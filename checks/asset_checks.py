"""The checks that Dagster runs after each asset."""

import polars as pl
from dagster import AssetCheckExecutionContext, AssetCheckResult, AssetChecksDefinition, AssetCheckSeverity, asset_check

from checks.judging import noise_problems, schema_problems
from resources.backends import backend_of
from resources.lab import Lab
from resources.steps.results import validated_programs

TABLES_OF_ASSET = {
    "programs": ("programs", "failures"),
    "baseline_builds": ("baselines",),
    "branch_counts": ("branches",),
    "counting_builds": ("sites",),
    "forked_builds": ("forks",),
    "forked_measurements": ("measurements", "compilations"),
    "raw_observations": ("raw_observations",),
    "filtered_observations": ("filtered_observations",),
    "features": ("features",),
    "models": ("models", "evaluations", "branch_quality", "branch_features"),
    "exported_models": ("exports",),
    "plugins": ("plugins",),
    "validation_runs": ("validation_runs",),
    "validations": ("validations",),
}


def _result(problems: list[str], severity: AssetCheckSeverity = AssetCheckSeverity.ERROR) -> AssetCheckResult:
    return AssetCheckResult(passed=not problems, severity=severity, description="; ".join(problems) or None)


def _only_program(context: AssetCheckExecutionContext) -> str | None:
    """A run of one partition is judged by that program alone."""
    return context.partition_key if context.has_partition_key else None


def _schema_check(asset: str, table: str) -> AssetChecksDefinition:
    @asset_check(asset=asset, name=f"{table}_schema", blocking=True, description=f"The Pandera schema of {table}.")
    def check(context: AssetCheckExecutionContext, lab: Lab) -> AssetCheckResult:
        return _result(schema_problems(lab, backend_of(context.run.tags), table, _only_program(context)))

    return check


@asset_check(asset="filtered_observations")
def observations_look_healthy(context: AssetCheckExecutionContext, lab: Lab) -> AssetCheckResult:
    """The Great Expectations suite. It warns, because the filters already keep noisy sites out of training."""
    return _result(noise_problems(lab, backend_of(context.run.tags), _only_program(context)), AssetCheckSeverity.WARN)


@asset_check(asset="exported_models", blocking=True)
def compiled_c_equals_the_model(context: AssetCheckExecutionContext, lab: Lab) -> AssetCheckResult:
    """Trees bit for bit, at every threshold and one ULP either side. Networks within 1e-4. Java as C."""
    wrong = lab.read_whole("exports", backend_of(context.run.tags)).filter(pl.col("mismatches") > 0)
    text = "the code of {heuristic} ({part}), fold {fold}, differs from the model on {mismatches} of {probes} rows"
    return _result([text.format(**row) for row in wrong.to_dicts()])


@asset_check(asset="validations")
def outputs_are_equal(context: AssetCheckExecutionContext, lab: Lab) -> AssetCheckResult:
    """Every model build gives the baseline's results. It does not block, so that the report can show which did not."""
    names = validated_programs(lab, backend_of(context.run.tags))
    wrong = lab.store.tables.read("validations", names).filter(~pl.col("outputs_match"))
    return _result(["{program} with the {policy} {difference}".format(**row) for row in wrong.to_dicts()])


CHECKS = [
    *(_schema_check(asset, table) for asset, tables in TABLES_OF_ASSET.items() for table in tables),
    observations_look_healthy,
    compiled_c_equals_the_model,
    outputs_are_equal,
]
