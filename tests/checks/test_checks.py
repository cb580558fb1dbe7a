"""The checks pass on a real run's tables, and fail on the same tables with one fault."""

import polars as pl
import pytest

from checks.expectations import drift, unmet_expectations
from checks.judging import schema_problems
from checks.schemas import violations
from checks.tables import ASSET_OF_TABLE
from compilers.llvm.compiler import COMPILER as LLVM
from warehouse.tables import declared_tables
from workflows.subjects import plain_subjects

CHECKED = list(ASSET_OF_TABLE)


def test_every_table_of_the_chain_has_a_schema_check():
    others = ["mx_results", "trials", "tunings", "characterisations", "machines", "feedback"]
    others += ["genomes", "call_forks", "inlining_runs", "inlining_results"]
    others += ["promotions", "refusals", "nights", "reference_forks"]
    assert sorted([*CHECKED, *others]) == sorted(declared_tables())


# This run has no failure, and only a JIT has compilations.
@pytest.mark.parametrize("table", [table for table in CHECKED if table not in ("failures", "compilations")])
def test_a_repeated_row_or_a_lost_column_breaks_the_contract(finished, table):
    rows = finished.tables.read(table)
    assert violations(table, rows) == []
    assert violations(table, pl.concat([rows, rows.head(1)]))
    assert violations(table, rows.with_columns(pl.lit(None, rows.dtypes[0]).alias(rows.columns[0])))


@pytest.mark.parametrize(
    ("table", "fault"),
    [
        ("raw_observations", {"cost_ns": -pl.col("cost_ns")}),
        ("raw_observations", {"action": pl.col("action") + "0"}),
        ("filtered_observations", {"gain": pl.lit(float("nan"))}),
        ("features", {"features": pl.col("features").list.head(5)}),
        ("validations", {"outputs_match": pl.lit(False)}),
        ("validations", {"speedup": pl.col("ci_high") + 1}),
    ],
)
def test_a_wrong_value_breaks_the_contract(finished, table, fault):
    assert violations(table, finished.tables.read(table).with_columns(**fault))


def test_the_suite_notices_noise_and_a_second_machine(finished):
    raw, filtered = finished.tables.scan("raw_observations"), finished.tables.scan("filtered_observations")
    calm = raw.with_columns(rejected=0, probe_ticks=60.0, cost_ns=1.0), filtered.with_columns(gain=0.0)
    assert unmet_expectations(*calm) == []
    noisy = calm[0].with_columns(machine="program", cost_ns=1 + 0.05 * (pl.col("action") == "twin"))
    unmet = unmet_expectations(noisy, calm[1])
    assert sorted(unmet) == ["all observations are of one machine", "identical forks agree within 1.5% at the median"]


def test_the_drift_suite_compares_only_what_was_measured_again():
    forks = {"program": "a", "source_key": "k", "site": list("xyz"), "scope": "loop", "action": "unroll2"}
    before = pl.DataFrame(forks | {"gain": 0.1, "twin_gap": 0.01, "probe_ticks": 60.0, "measured_at": 1})
    assert drift(before, before.with_columns(gain=9.0)) == drift(before.clear(), before) == []
    later = before.with_columns(measured_at=2)
    assert drift(before, later) == drift(before, later.with_columns(program=pl.lit("b"), gain=0.5)) == []
    for fault, text in (
        ({"gain": 0.3}, "measured again"),
        ({"twin_gap": 0.04}, "three"),
        ({"probe_ticks": 20.0}, "timer"),
    ):
        (unmet,) = drift(before, later.with_columns(**fault))
        assert text in unmet


def test_a_run_of_one_program_is_not_blocked_by_another_ones_rows(copied, monkeypatch):
    for name in ("FORKWISE_HOME", "FORKWISE_CORPUS"):
        monkeypatch.setenv(name, str(copied.env[name]))
    broken = copied.tables.read("raw_observations", ["blur"]).with_columns(samples=-1)
    copied.tables.write("raw_observations", "blur", "broken", broken)
    problems = {
        only: schema_problems(plain_subjects(), LLVM, "raw_observations", only) for only in (None, "blur", "sums")
    }
    assert problems[None] == problems["blur"] != problems["sums"] == []
