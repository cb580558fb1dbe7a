"""Each table's contract. The columns and their types come from schema.sql, and the rules from here."""

import pandera.polars as pa
import polars as pl

from compilers.graal.log import OUTCOMES
from compilers.llvm.branches import KINDS
from compilers.llvm.features import branch_features
from learning.branches.quality import CLASSES
from learning.filtering import REASONS
from learning.forking import DEFAULT, SCOPES, SHIFTS, TWIN
from learning.validation import BASELINE, CANDIDATE, CONTROL
from learning.verdict import VERDICTS
from resources.backends import BACKENDS
from warehouse.tables import declared_tables

_FORK = ["program", "site", "scope", "action"]
_KEYS = {
    "programs": ["program"],
    "failures": ["program"],
    "baselines": ["program", "workload"],
    "branches": ["program", "site"],
    "sites": ["program", "site"],
    "forks": _FORK,
    "measurements": ["program", "scope", "run"],
    "raw_observations": [*_FORK, "run"],
    "filtered_observations": _FORK,
    "features": ["program", "site"],
    "models": ["heuristic", "part", "kind", "fold"],
    "evaluations": ["heuristic", "policy", "program"],
    "branch_quality": ["predictor", "program", "kind", "true_class", "predicted_class"],
    "branch_features": ["part", "feature"],
    "exports": ["heuristic", "part", "fold"],
    "plugins": ["fold"],
    "validation_runs": ["program", "policy", "side", "layout", "repeat", "region"],
    "validations": ["program", "policy"],
}
_NULLABLE = {
    "sites": {"skipped"},
    "baselines": {"code_bytes"},
    "compilations": {"cause"},
    "forks": {"code_bytes"},
    "raw_observations": {"cost_ns", "code_bytes", "probe_ticks"},
    "filtered_observations": {"gain", "gain_picking", "gain_scoring", "seconds", "added_bytes", "twin_gap", "dropped"},
    "validation_runs": {"region", "difference", "policy_file", "code_bytes", "compile_seconds"},
    "models": {"held_out_speedup"},
    "validations": {
        "speedup",
        "ci_low",
        "ci_high",
        "p_value",
        "pairs",
        "control",
        "control_low",
        "control_high",
        "difference",
    },
}

# A column's name means the same in every table, so its rule does too.
_POSITIVE = ("cost_ns", "code_bytes", "probe_ticks", "speedup", "loop_speedup", "estimated_speedup", "code_size")
_COUNTS = ("samples", "rejected", "ticks", "iterations", "entries", "invocations", "seconds", "line", "mismatches")
_COLUMN_RULES = {
    **{name: pa.Check.gt(0) for name in _POSITIVE},
    **{name: pa.Check.ge(0) for name in _COUNTS},
    "site": pa.Check.str_matches("^[0-9a-f]{16}$"),
    "compiler": pa.Check.isin(list(BACKENDS)),
    "outcome": pa.Check.isin(OUTCOMES),
    "role": pa.Check.isin(["train", "test", "synthetic", "counted"]),
    "scope": pa.Check.isin(SCOPES),
    "action": pa.Check.isin(
        [DEFAULT, TWIN, *SHIFTS, *(a for b in BACKENDS.values() for h in b.heuristics for a in h.forks)]
    ),
    "dropped": pa.Check.isin(REASONS),
    "side": pa.Check.isin([BASELINE, CONTROL, CANDIDATE]),
    **{name: pa.Check.in_range(0, CLASSES - 1) for name in ("true_class", "predicted_class")},
    "p_value": pa.Check.in_range(0, 1),
    "verdict": pa.Check.isin(VERDICTS),
}
_ROW_RULES = {
    "branches": {
        "the kind is known": pl.col("kind").is_in(KINDS),
        "a site has a count": (pl.col("taken") >= 0) & ((pl.col("executions") > 0) | (pl.col("kind") == "entry")),
        "no way is taken more often than the choice is made": pl.col("taken") <= pl.col("executions"),
        "the features are the plugin's": pl.col("features").list.len() == len(branch_features()),
    },
    "sites": {"a site is forked or has a reason": pl.col("skipped").is_null() == (pl.col("scopes").list.len() > 0)},
    "raw_observations": {"a cost rests on samples": pl.col("cost_ns").is_null() == (pl.col("samples") == 0)},
    "filtered_observations": {
        "a kept fork has a gain": pl.col("dropped").is_not_null() | pl.col("gain").is_finite().fill_null(False)
    },
    "features": {
        "the features are the plugin's": pl.col("features")
        .list.len()
        .is_in([len(b.features()) for b in BACKENDS.values()]),
        "features are finite": pl.col("features").list.eval(pl.element().is_finite()).list.all(),
    },
    "validations": {
        "the interval holds the speedup": pl.col("speedup").is_between("ci_low", "ci_high").fill_null(True),
        "a wrong build has no speedup": pl.col("outputs_match") == pl.col("speedup").is_not_null(),
    },
}


def schema(table: str) -> pa.DataFrameSchema:
    columns = {
        name: pa.Column(kind, checks=_COLUMN_RULES.get(name), nullable=name in _NULLABLE.get(table, ()))
        for name, kind in declared_tables()[table].schema.items()
    }
    rules = [_row_rule(name, rule) for name, rule in _ROW_RULES.get(table, {}).items()]
    return pa.DataFrameSchema(columns, checks=rules, unique=_KEYS.get(table), strict=True, name=table)


def violations(table: str, rows: pl.DataFrame) -> list[str]:
    try:
        schema(table).validate(rows, lazy=True)
    except pa.errors.SchemaErrors as errors:
        return [str(error)[:300] for error in errors.schema_errors]
    return []


def _row_rule(name: str, rule: pl.Expr) -> pa.Check:
    return pa.Check(lambda data: data.lazyframe.select(rule), name=name, error=name)
