"""The checks that Dagster runs after each asset."""

import polars as pl
from dagster import AssetCheckExecutionContext, AssetCheckResult, AssetChecksDefinition, AssetCheckSeverity, asset_check

from assets.scope import compiler_of, only_program, subjects_of
from checks.judging import noise_problems, schema_problems
from checks.tables import ASSET_OF_TABLE
from resources.lab import Lab
from workflows.chain.selection import usable_programs, validated_programs


def _result(problems: list[str], severity: AssetCheckSeverity = AssetCheckSeverity.ERROR) -> AssetCheckResult:
    return AssetCheckResult(passed=not problems, severity=severity, description="; ".join(problems) or None)


def _schema_check(asset: str, table: str) -> AssetChecksDefinition:
    @asset_check(
        asset=asset,
        name=f"{table}_schema",
        blocking=True,
        description=f"The rows of the table {table} have the right columns and values (Pandera).",
    )
    def check(context: AssetCheckExecutionContext, lab: Lab) -> AssetCheckResult:
        return _result(
            schema_problems(subjects_of(context, lab), compiler_of(context, lab), table, only_program(context))
        )

    return check


@asset_check(asset="filtered_observations")
def observations_look_healthy(context: AssetCheckExecutionContext, lab: Lab) -> AssetCheckResult:
    """The timings are steady enough to learn from (Great Expectations). It only warns: noisy loops are dropped."""
    return _result(noise_problems(lab.store, compiler_of(context, lab), only_program(context)), AssetCheckSeverity.WARN)


@asset_check(asset="exported_models", blocking=True)
def compiled_c_equals_the_model(context: AssetCheckExecutionContext, lab: Lab) -> AssetCheckResult:
    """The exported C or Java predicts what the trained model does: trees bit for bit, and networks within 1e-4."""
    wrong = lab.store.tables.read("exports", [compiler_of(context, lab).partition]).filter(pl.col("mismatches") > 0)
    text = "the code of {heuristic} ({part}), fold {fold}, differs from the model on {mismatches} of {probes} rows"
    return _result([text.format(**row) for row in wrong.to_dicts()])


@asset_check(asset="validations")
def outputs_are_equal(context: AssetCheckExecutionContext, lab: Lab) -> AssetCheckResult:
    """Every model build gives the baseline's results. It does not block, so that the report can show which did not."""
    subjects = subjects_of(context, lab)
    names = validated_programs(subjects, usable_programs(subjects, compiler_of(context, lab)))
    wrong = lab.store.tables.read("validations", names).filter(~pl.col("outputs_match"))
    return _result(["{program} with the {policy} {difference}".format(**row) for row in wrong.to_dicts()])


CHECKS = [
    *(_schema_check(asset, table) for table, asset in ASSET_OF_TABLE.items()),
    observations_look_healthy,
    compiled_c_equals_the_model,
    outputs_are_equal,
]
