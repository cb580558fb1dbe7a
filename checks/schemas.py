"""Each table's contract. The columns and their types come from schema.sql, and a stage's rules from its declaration."""

import pandera.polars as pa
import polars as pl

from checks.tables import CONTRACTS
from compilers.registry import COMPILERS
from learning.branches.quality import CLASSES
from learning.filtering import REASONS
from learning.forking import DEFAULT, SCOPES, SHIFTS, TWIN
from learning.heuristics import loop_heuristics
from learning.validation import BASELINE, CANDIDATE, CONTROL
from learning.verdict import VERDICTS
from warehouse.tables import declared_tables

# A column's name means the same in every table, so its rule does too.
_POSITIVE = ("cost_ns", "code_bytes", "probe_ticks", "speedup", "loop_speedup", "estimated_speedup", "code_size")
_COUNTS = ("samples", "rejected", "ticks", "iterations", "entries", "invocations", "seconds", "line", "mismatches")
_COLUMN_RULES = {
    **{name: pa.Check.gt(0) for name in _POSITIVE},
    **{name: pa.Check.ge(0) for name in _COUNTS},
    "site": pa.Check.str_matches("^[0-9a-f]{16}$"),
    "compiler": pa.Check.isin(list(COMPILERS)),
    "role": pa.Check.isin(["train", "test", "synthetic", "counted"]),
    "scope": pa.Check.isin(SCOPES),
    "action": pa.Check.isin(
        [DEFAULT, TWIN, *SHIFTS, *(a for name in COMPILERS for h in loop_heuristics(name) for a in h.forks)]
    ),
    "dropped": pa.Check.isin(REASONS),
    "side": pa.Check.isin([BASELINE, CONTROL, CANDIDATE]),
    **{name: pa.Check.in_range(0, CLASSES - 1) for name in ("true_class", "predicted_class")},
    "p_value": pa.Check.in_range(0, 1),
    "verdict": pa.Check.isin(VERDICTS),
}


def schema(table: str) -> pa.DataFrameSchema:
    contract = CONTRACTS[table]
    columns = {
        name: pa.Column(kind, checks=_COLUMN_RULES.get(name), nullable=name in contract.optional)
        for name, kind in declared_tables()[table].schema.items()
    }
    rules = [_row_rule(name, rule) for name, rule in contract.rules.items()]
    return pa.DataFrameSchema(columns, checks=rules, unique=list(contract.key) or None, strict=True, name=table)


def violations(table: str, rows: pl.DataFrame) -> list[str]:
    try:
        schema(table).validate(rows, lazy=True)
    except pa.errors.SchemaErrors as errors:
        return [str(error)[:300] for error in errors.schema_errors]
    return []


def _row_rule(name: str, rule: pl.Expr) -> pa.Check:
    return pa.Check(lambda data: data.lazyframe.select(rule), name=name, error=name)
