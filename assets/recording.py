"""Declares assets, and tells Dagster what they have made.

One step spreads many programs over the cores, and Dagster would give all its partitions one data version and the same
metadata. Jobs such as `tune` also learn their partition only from their settings. So `record` logs each one.
"""

import base64
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl
from dagster import (
    AssetExecutionContext,
    AssetKey,
    AssetMaterialization,
    AssetOut,
    AssetRecordsFilter,
    AssetsDefinition,
    BackfillPolicy,
    DagsterEventType,
    Failure,
    MetadataValue,
    OpExecutionContext,
    Output,
    TableRecord,
    multi_asset,
)
from dagster._core.definitions import data_version as versions
from dagster._core.definitions.source_asset import SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION

from assets.partitions import PROGRAMS, add_partitions
from warehouse.files import key_of
from workflows.errors import USER_ERRORS

Context = AssetExecutionContext | OpExecutionContext
Done = Output[Any]
_SHOWN_ROWS = 40


def ancestors(parents: Iterable[AssetsDefinition]) -> set[AssetKey]:
    """Dagster marks an asset as out of date only for its own dependencies, so each names all that it is made from."""
    return {key for parent in parents for key in (*parent.keys, *parent.dependency_keys)}


def recorded_asset(
    group: str,
    *parents: AssetsDefinition,
    code: object,
    by_program: bool = False,
    name: str | None = None,
    description: str | None = None,
    op: str | None = None,
    first: bool = False,
) -> Callable[[Callable[..., Done]], AssetsDefinition]:
    """The function calls `record`, and returns `done()`. `op` names its step in a run's settings.

    `code` stands for the code that makes it. With `first`, it runs before other steps that are ready.
    """

    def declare(function: Callable[..., Done]) -> AssetsDefinition:
        key, text = name or function.__name__, description or inspect.getdoc(function)
        return multi_asset(
            name=op or key,
            description=text,
            outs={"result": AssetOut(key=key, group_name=group, description=text, code_version=key_of(code))},
            deps=ancestors(parents),
            partitions_def=PROGRAMS if by_program else None,
            backfill_policy=BackfillPolicy.single_run() if by_program else None,
            op_tags={"dagster/priority": "1"} if first else None,
        )(function)

    return declare


def done(value: object = None, output: str = "result") -> Done:
    """The metadata keeps Dagster from logging a materialisation of its own."""
    return Output(value, output, metadata={SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION: True})


def record(
    context: Context, asset: str, version: str | None, figures: Mapping[str, Any], program: str | None = None
) -> None:
    """`version` is the key under which the warehouse has it, so Dagster and the warehouse agree on what has changed."""
    record_each(context, asset, {program: (version, figures)})


def record_each(context: Context, asset: str, made: Mapping[Any, tuple[str | None, Mapping[str, Any]]]) -> None:
    """The same for many programs."""
    common = {versions.DATA_VERSION_IS_USER_PROVIDED_TAG: "true"}
    if context.has_assets_def:
        common |= _provenance(context, AssetKey(asset))
    add_partitions(context.instance, filter(None, made))
    for program, (version, figures) in made.items():
        metadata = {name: _as_metadata(value) for name, value in figures.items()}
        tags = common | {versions.DATA_VERSION_TAG: version or "none"}
        context.log_event(AssetMaterialization(asset, metadata=metadata, partition=program, tags=tags))


def record_as_released(context: Context, key: list[str], metadata: Mapping[str, Any]) -> None:
    """The first release logged some results under keys such as tunings/zlib, which users' programs may read."""
    context.log_event(AssetMaterialization(key, metadata={name: _as_metadata(v) for name, v in metadata.items()}))


def last_recorded(context: Context, asset: str, program: str | None = None) -> dict[str, Any]:
    """The figures of its latest materialisation, if it has one."""
    wanted = AssetRecordsFilter(AssetKey(asset), [program] if program else None)
    events = (found.asset_materialization for found in context.instance.fetch_materializations(wanted, 1).records)
    return {name: value.value for event in events if event for name, value in event.metadata.items()}


def observed_in_this_run(context: Context, program: str, name: str) -> Any:
    """What an earlier step has noted about a program that it could not materialise."""
    for entry in context.instance.all_logs(context.run.run_id, DagsterEventType.ASSET_OBSERVATION):
        if (found := entry.asset_observation) and found.partition == program and name in found.metadata:
            return found.metadata[name].value
    return None


def recorded_in_this_run(context: Context, asset: str) -> dict[str, Any] | None:
    """The figures of an earlier step."""
    for entry in context.instance.all_logs(context.run.run_id, DagsterEventType.ASSET_MATERIALIZATION):
        if (found := entry.asset_materialization) and found.asset_key == AssetKey(asset):
            return {name: value.value for name, value in found.metadata.items()}
    return None


@contextmanager
def explained() -> Iterator[None]:
    """Turns a user's error into a failure that Dagster shows by its message."""
    try:
        yield
    except USER_ERRORS as error:
        raise Failure(str(error), allow_retries=False) from None


def plot(svg: str) -> MetadataValue[Any]:
    return MetadataValue.md(f"![plot](data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()})")


def _provenance(context: Context, key: AssetKey) -> dict[str, str]:
    """The versions of the asset's code and inputs, by which Dagster later tells whether it is out of date."""
    spec = context.assets_def.specs_by_key[key]
    parents = [dependency.asset_key for dependency in spec.deps]
    records = context.instance.get_asset_records(parents) if parents else []
    latest = {found.asset_entry.asset_key: found.asset_entry.last_materialization_record for found in records}
    tags = {versions.CODE_VERSION_TAG: spec.code_version or context.run.run_id}
    for parent in parents:
        event = latest.get(parent)
        version = event and versions.extract_data_version_from_entry(event.event_log_entry)
        tags[versions.get_input_data_version_tag(parent)] = (version or versions.DEFAULT_DATA_VERSION).value
        tags[versions.get_input_event_pointer_tag(parent)] = str(
            event.storage_id if event else versions.NULL_EVENT_POINTER
        )
    return tags


def _as_metadata(value: Any) -> Any:
    if isinstance(value, pl.DataFrame):
        rows = value.head(_SHOWN_ROWS).with_columns(pl.selectors.float().round(4)).to_dicts()
        return MetadataValue.table([TableRecord(row) for row in rows]) if rows else MetadataValue.null()
    if isinstance(value, Path):
        return MetadataValue.path(value)
    return round(value, 4) if isinstance(value, float) else value
