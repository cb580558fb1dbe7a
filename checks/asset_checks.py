"""The checks that Dagster runs after each asset."""

import json
from pathlib import Path

import polars as pl
from dagster import AssetCheckResult, AssetChecksDefinition, AssetCheckSeverity, asset_check

from resources.lab import Lab
from resources.programs import catalogue
from resources.steps.branches import BRANCHES
from resources.steps.models import usable_programs
from resources.steps.results import validated_programs
from warehouse.files import code_of, key_of
from warehouse.tables import WHOLE

TABLES_OF_ASSET = {
    "programs": ("programs", "failures"),
    "baseline_builds": ("baselines",),
    "branch_counts": ("branches",),
    "counting_builds": ("sites",),
    "forked_builds": ("forks",),
    "forked_measurements": ("measurements",),
    "raw_observations": ("raw_observations",),
    "filtered_observations": ("filtered_observations",),
    "features": ("features",),
    "models": ("models", "evaluations", "branch_quality", "branch_features"),
    "exported_models": ("exports",),
    "plugins": ("plugins",),
    "validation_runs": ("validation_runs",),
    "validations": ("validations",),
}


def _programs(lab: Lab) -> list[str]:
    """Without those that failed, whose rows are left from an older run and are not used."""
    tables = lab.store.tables
    return [name for name in catalogue().entries if not tables.key("failures", name)]


def _rows_in_use(lab: Lab, table: str) -> pl.DataFrame:
    if table == "failures":
        return lab.store.tables.read(table)
    # Features of an older plugin are not trained on.
    if table == "branches":
        return lab.store.tables.read(table, lab.current(_programs(lab), [BRANCHES]))
    return lab.store.tables.read(table, usable_programs(lab) if table == "features" else [WHOLE, *_programs(lab)])


def _result(problems: list[str], severity: AssetCheckSeverity = AssetCheckSeverity.ERROR) -> AssetCheckResult:
    return AssetCheckResult(passed=not problems, severity=severity, description="; ".join(problems) or None)


def _schema_check(asset: str, table: str) -> AssetChecksDefinition:
    @asset_check(asset=asset, name=f"{table}_schema", blocking=True, description=f"The Pandera schema of {table}.")
    def check(lab: Lab) -> AssetCheckResult:
        from checks.schemas import violations

        return _result(violations(table, _rows_in_use(lab, table)))

    return check


@asset_check(asset="filtered_observations")
def observations_look_healthy(lab: Lab) -> AssetCheckResult:
    """The Great Expectations suite. It warns, because the filters already keep noisy sites out of training."""
    store, tables = lab.store, ("raw_observations", "filtered_observations")

    def judge(folder: Path) -> None:
        from checks.expectations import unmet_expectations

        unmet = unmet_expectations(*(store.tables.scan(table, _programs(lab)) for table in tables))
        (folder / "unmet.json").write_text(json.dumps(unmet))

    # Importing the library takes longer than all else in a run that has nothing to do.
    key = key_of(store.tables.current_files(tables[-1], _programs(lab)), code_of("checks/expectations.py"))
    unmet = json.loads((store.artefacts.ensure("expectations", key, judge) / "unmet.json").read_text())
    return _result([f"not so: {expectation}" for expectation in unmet], AssetCheckSeverity.WARN)


@asset_check(asset="exported_models", blocking=True)
def compiled_c_equals_the_model(lab: Lab) -> AssetCheckResult:
    """Trees bit for bit, at every threshold and one ULP either side. Networks within 1e-4."""
    wrong = lab.store.tables.read("exports").filter(pl.col("mismatches") > 0)
    text = "the C of {heuristic} ({part}), fold {fold}, differs from the model on {mismatches} of {probes} rows"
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
