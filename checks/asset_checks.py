"""The checks that Dagster runs after each asset."""

import polars as pl
from dagster import AssetCheckResult, AssetChecksDefinition, AssetCheckSeverity, asset_check

from resources.lab import Lab
from resources.programs import catalogue
from resources.steps.models import usable_programs
from resources.steps.results import validated_programs
from warehouse.tables import WHOLE

TABLES_OF_ASSET = {
    "programs": ("programs", "failures"),
    "baseline_builds": ("baselines",),
    "counting_builds": ("sites",),
    "forked_builds": ("forks",),
    "forked_measurements": ("measurements",),
    "raw_observations": ("raw_observations",),
    "filtered_observations": ("filtered_observations",),
    "features": ("features",),
    "models": ("models", "evaluations"),
    "exported_models": ("exports",),
    "plugins": ("plugins",),
    "validation_runs": ("validation_runs",),
    "validations": ("validations",),
}


def _corpus_rows(lab: Lab, table: str) -> pl.LazyFrame:
    """Without the programs that failed earlier, whose rows are left from an older run and are not used."""
    tables = lab.store.tables
    names = [name for name in catalogue().entries if table == "failures" or not tables.key("failures", name)]
    # Features of an older plugin are not trained on either.
    names = usable_programs(lab) if table == "features" else names
    return tables.scan(table, [WHOLE, *names])


def _result(problems: list[str], severity: AssetCheckSeverity = AssetCheckSeverity.ERROR) -> AssetCheckResult:
    return AssetCheckResult(passed=not problems, severity=severity, description="; ".join(problems) or None)


def _schema_check(asset: str, table: str) -> AssetChecksDefinition:
    @asset_check(asset=asset, name=f"{table}_schema", blocking=True, description=f"The Pandera schema of {table}.")
    def check(lab: Lab) -> AssetCheckResult:
        from checks.schemas import violations

        return _result(violations(table, _corpus_rows(lab, table).collect()))

    return check


@asset_check(asset="filtered_observations")
def observations_look_healthy(lab: Lab) -> AssetCheckResult:
    """The Great Expectations suite. It warns, because the filters already keep noisy sites out of training."""
    from checks.expectations import unmet_expectations

    unmet = unmet_expectations(_corpus_rows(lab, "raw_observations"), _corpus_rows(lab, "filtered_observations"))
    return _result([f"not so: {expectation}" for expectation in unmet], AssetCheckSeverity.WARN)


@asset_check(asset="exported_models", blocking=True)
def compiled_c_equals_the_model(lab: Lab) -> AssetCheckResult:
    """Trees bit for bit, at every threshold and one ULP either side. Networks within 1e-4."""
    wrong = lab.store.tables.read("exports").filter(pl.col("mismatches") > 0)
    text = "the C of {heuristic}, fold {fold}, differs from the model on {mismatches} of {probes} rows"
    return _result([text.format(**row) for row in wrong.to_dicts()])


@asset_check(asset="validations")
def outputs_are_equal(lab: Lab) -> AssetCheckResult:
    """Every model build gives the baseline's results. It does not block, so that the report can show which did not."""
    wrong = lab.store.tables.read("validations", validated_programs(lab)).filter(~pl.col("outputs_match"))
    return _result(["{program} with the {policy} {difference}".format(**row) for row in wrong.to_dicts()])


CHECKS = [
    *(_schema_check(asset, table) for asset, tables in TABLES_OF_ASSET.items() for table in tables),
    observations_look_healthy,
    compiled_c_equals_the_model,
    outputs_are_equal,
]
