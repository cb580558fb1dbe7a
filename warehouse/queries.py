"""Tells the queries that only read from all others.

A read-only connection protects just the database file. COPY still writes other files, also inside EXPLAIN ANALYZE or
WITH, and so do the table functions that switch on logging and profiling.
"""

import json
import re
from contextlib import suppress
from typing import Any

import duckdb

from warehouse.files import WarehouseError

_READING_NODES = frozenset({"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"})
# `query` and `json_execute_serialized_sql` are left out, because the SQL that they run cannot be seen here.
_READING_FUNCTIONS = re.compile(
    r"(read|parquet|duckdb|pragma)_\w+|range|generate_series|unnest|repeat|repeat_row|glob|sniff_csv|summary"
    r"|json_each|json_tree|histogram|histogram_values|query_table|pg_timezone_names|icu_calendar_names"
)


def require_reading(database: duckdb.DuckDBPyConnection, sql: str) -> None:
    statements = database.extract_statements(sql)
    if len(statements) != 1:
        raise _refusal()
    if statements[0].type == duckdb.StatementType.EXPLAIN:
        require_reading(database, _explained(database, statements[0].query))
        return
    if statements[0].type != duckdb.StatementType.SELECT:
        raise _refusal()
    ((tree,),) = database.execute("SELECT json_serialize_sql(?)", [statements[0].query]).fetchall()
    try:
        parsed = json.loads(tree, object_hook=_checked)
    except RecursionError:
        raise WarehouseError("the query is nested too deeply. Split it with WITH.") from None
    if parsed["error"]:
        raise _refusal()


def _explained(database: duckdb.DuckDBPyConnection, sql: str) -> str:
    """The statement after EXPLAIN and its options, which is the longest tail that parses."""
    starts = [start for start, kind in duckdb.tokenize(sql) if kind != duckdb.token_type.comment]
    for start in starts[1:]:
        with suppress(duckdb.ParserException):
            database.extract_statements(tail := sql.encode()[start:].decode())
            return tail
    raise _refusal()


def _checked(node: dict[str, Any]) -> dict[str, Any]:
    kind = str(node.get("type"))
    if kind.endswith("_NODE") and kind not in _READING_NODES:
        raise _refusal()
    if kind == "TABLE_FUNCTION" and not _READING_FUNCTIONS.fullmatch(name := node["function"]["function_name"].lower()):
        raise WarehouseError(f"the warehouse is read-only here, and {name}() is not a function that only reads.")
    return node


def _refusal() -> WarehouseError:
    return WarehouseError(
        "the warehouse is read-only here: give exactly one SELECT, SHOW or DESCRIBE, or EXPLAIN of one."
    )
