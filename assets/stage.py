"""What the assets of all stages share: their partitions, and how they describe a result."""

import base64
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl
from dagster import (
    AssetExecutionContext,
    AssetsDefinition,
    BackfillPolicy,
    Failure,
    MaterializeResult,
    MetadataValue,
    StaticPartitionsDefinition,
    TableRecord,
    asset,
)

from resources.errors import USER_ERRORS
from resources.lab import Lab, Step
from resources.programs import catalogue

Result = MaterializeResult[Any]
CATALOGUE = catalogue()
_PROGRAMS = StaticPartitionsDefinition(list(CATALOGUE.entries))
_SHOWN_ROWS = 40


def program_asset(group: str, *deps: AssetsDefinition) -> Callable[[Callable[..., Result]], AssetsDefinition]:
    """An asset with a partition a program. A range of them is one step, which spreads them over the cores itself."""
    return asset(group_name=group, deps=deps, partitions_def=_PROGRAMS, backfill_policy=BackfillPolicy.single_run())


@contextmanager
def explained() -> Iterator[None]:
    """Turn a user's error into a failure that Dagster shows by its message."""
    try:
        yield
    except USER_ERRORS as error:
        raise Failure(str(error), allow_retries=False) from None


def run_stage(context: AssetExecutionContext, lab: Lab, step: Step) -> tuple[pl.LazyFrame, dict[str, Any]]:
    """The rows of the run's programs, and the metadata that every stage has. Fails only if all programs did."""
    with explained():
        outcome = lab.run(step, context.partition_keys)
    if outcome.failed and not (outcome.passed or outcome.skipped):
        raise Failure("\n".join(outcome.failed.values()), allow_retries=False)
    for name, cause in outcome.failed.items():
        context.log.warning("%s is left out: %s", name, cause)
    rows = lab.store.tables.scan(step.table, outcome.passed)
    metadata: dict[str, Any] = {"made": len(outcome.made), "reused": len(outcome.reused), "failed": len(outcome.failed)}
    metadata["rows"] = rows.select(pl.len()).collect().item()
    if outcome.failed:
        metadata["failures"] = MetadataValue.json(outcome.failed)
    return rows, metadata


def table(rows: pl.DataFrame | pl.LazyFrame) -> MetadataValue[Any]:
    shown = rows.lazy().head(_SHOWN_ROWS).collect().with_columns(pl.selectors.float().round(4))
    return MetadataValue.table([TableRecord(row) for row in shown.to_dicts()]) if len(shown) else MetadataValue.null()


def counts(rows: pl.LazyFrame, by: str, null: str = "") -> MetadataValue[Any]:
    return table(rows.group_by(pl.col(by).fill_null(null)).len("count").sort("count", descending=True))


def plot(svg: str) -> MetadataValue[Any]:
    return MetadataValue.md(f"![plot](data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()})")
