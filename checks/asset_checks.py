"""The checks that Dagster runs after each asset."""

import json
from pathlib import Path

import polars as pl
from dagster import AssetCheckExecutionContext, AssetCheckResult, AssetChecksDefinition, AssetCheckSeverity, asset_check

from resources.backends import Backend, backend_of
from resources.lab import Lab
from resources.programs import catalogue
from resources.steps.branches import BRANCHES
from resources.steps.models import usable_programs
from resources.steps.results import validated_programs
from warehouse.files import code_of, key_of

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


def _programs(lab: Lab, backend: Backend) -> list[str]:
    """Without those that failed, whose rows are left from an older run and are not used."""
    tables = lab.store.tables
    return [name for name in catalogue().of(backend.name) if not tables.key("failures", name)]


def _rows_in_use(lab: Lab, backend: Backend, table: str) -> pl.DataFrame:
    tables = lab.store.tables
    if table == "failures":
        return tables.read(table)
    # Features of an older plugin are not trained on.
    if table == "branches":
        return tables.read(table, lab.current(_programs(lab, backend), [BRANCHES]))
    if table == "features":
        return tables.read(table, usable_programs(lab, backend))
    return tables.read(table, [backend.partition, *_programs(lab, backend)])


def _result(problems: list[str], severity: AssetCheckSeverity = AssetCheckSeverity.ERROR) -> AssetCheckResult:
    return AssetCheckResult(passed=not problems, severity=severity, description="; ".join(problems) or None)


def _schema_check(asset: str, table: str) -> AssetChecksDefinition:
    @asset_check(asset=asset, name=f"{table}_schema", blocking=True, description=f"The Pandera schema of {table}.")
    def check(context: AssetCheckExecutionContext, lab: Lab) -> AssetCheckResult:
        from checks.schemas import violations

        return _result(violations(table, _rows_in_use(lab, backend_of(context.run.tags), table)))

    return check


@asset_check(asset="filtered_observations")
def observations_look_healthy(context: AssetCheckExecutionContext, lab: Lab) -> AssetCheckResult:
    """The Great Expectations suite. It warns, because the filters already keep noisy sites out of training."""
    store, tables = lab.store, ("raw_observations", "filtered_observations")
    names = _programs(lab, backend_of(context.run.tags))

    def judge(folder: Path) -> None:
        from checks.expectations import unmet_expectations

        unmet = unmet_expectations(*(store.tables.scan(table, names) for table in tables))
        (folder / "unmet.json").write_text(json.dumps(unmet))

    # Importing the library takes longer than all else in a run that has nothing to do.
    key = key_of(store.tables.current_files(tables[-1], names), code_of("checks/expectations.py"))
    unmet = json.loads((store.artefacts.ensure("expectations", key, judge) / "unmet.json").read_text())
    return _result([f"not so: {expectation}" for expectation in unmet], AssetCheckSeverity.WARN)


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
