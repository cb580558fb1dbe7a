"""The assets of the stages that are divided by program. Each follows from its declaration in `workflows`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dagster import AssetExecutionContext, AssetKey, AssetObservation, AssetsDefinition, Config, Failure
from pydantic import Field

from assets.recording import Done, done, explained, record_each, recorded_asset
from assets.scope import AUDITS, night_of, programs_of, subjects_of
from learning.filtering import Thresholds
from resources.lab import Lab
from timing.workload import ChangedOutputError
from warehouse.tables import Tables
from workflows.chain.running import Outcome, run_stage
from workflows.chain.stage import Stage
from workflows.chain.stages import FILTERED_OBSERVATIONS, MEASURING, STAGES, filtering
from workflows.subjects import Subjects

CHANGED_OUTPUT = "changed the output"


class FilterConfig(Config):
    min_samples: int = Field(
        default=Thresholds.min_samples,
        description="A fork is dropped if an average run timed it fewer times than this.",
    )
    min_probes: float = Field(
        default=Thresholds.min_probes,
        description="A loop is dropped unless it takes this many times as long as reading the timer does.",
    )
    max_twin_gap: float = Field(
        default=Thresholds.max_twin_gap,
        description="A loop is dropped if two identical forks of it differ by more than this share.",
    )
    max_rejected: float = Field(
        default=Thresholds.max_rejected,
        description="A loop is dropped if more than this share of its samples are outliers.",
    )


def stage_asset(
    asset: str, earlier: Mapping[str, AssetsDefinition]
) -> Callable[[Callable[..., Done]], AssetsDefinition]:
    """`earlier` has the assets that it may be made from."""
    stages = [stage for stage in STAGES if stage.asset == asset]
    needed = {need.asset for stage in stages for need in STAGES if need.table in stage.needs} - {asset}
    parents = (earlier[name] for name in (*needed, *stages[0].after))
    text, code = " ".join(stage.description for stage in stages), [stage.code() for stage in stages]
    return recorded_asset(stages[0].group, *parents, code=code, by_program=True, name=asset, description=text)


def _plain_stage_asset(asset: str, earlier: Mapping[str, AssetsDefinition]) -> AssetsDefinition:
    """For a stage without settings."""

    def make(context: AssetExecutionContext, lab: Lab) -> Done:
        with explained():
            subjects = subjects_of(context, lab)
            stages = [stage for stage in STAGES if stage.asset == asset]
            return materialise(context, subjects, stages, programs_of(context, subjects))

    return stage_asset(asset, earlier)(make)


def materialise(
    context: AssetExecutionContext, subjects: Subjects, stages: Sequence[Stage], names: Sequence[str]
) -> Done:
    """Makes one asset's tables, and records each program with its own figures. It fails only if all programs do."""
    outcomes = [run_stage(stage, subjects, names) for stage in stages]
    asset, tables = stages[0].asset, subjects.store.tables
    causes = {name: cause for outcome in outcomes for name, cause in outcome.causes.items()}
    if causes and len(causes) == len(names) and not _is_reported_later(context, outcomes):
        raise Failure("\n".join(causes.values()), allow_retries=False)
    for name, cause in causes.items():
        context.log.warning("%s is left out: %s", name, cause)
        is_wrong = any(isinstance(outcome.failed.get(name), ChangedOutputError) for outcome in outcomes)
        why = CHANGED_OUTPUT if is_wrong else "left out"
        context.log_event(AssetObservation(asset, partition=name, metadata={why: cause}))
    passed = [name for name in names if name not in causes]
    made = {name: (tables.key(stages[0].table, name), _figures(tables, stages, outcomes, name)) for name in passed}
    record_each(context, asset, made)
    return done()


def _figures(tables: Tables, stages: Sequence[Stage], outcomes: Sequence[Outcome], name: str) -> dict[str, Any]:
    if name in outcomes[0].skipped:
        return {"rows": 0, "note": "This stage does not apply to this program."}
    contents = [tables.read(stage.table, [name]) for stage in stages]
    figures: dict[str, Any] = {"rows": len(contents[0]), "reused": name in outcomes[0].reused}
    for stage, rows in zip(stages, contents, strict=True):
        figures |= stage.figures(rows) if len(rows) else {}
    return figures


def _is_reported_later(context: AssetExecutionContext, outcomes: Sequence[Outcome]) -> bool:
    """A night records its failures, and a fork that changes the output is a finding of an audit."""
    errors = (error for outcome in outcomes for error in outcome.failed.values())
    is_audit = AssetKey(AUDITS) in context.job_def.asset_layer.selected_asset_keys
    return bool(night_of(context)) or (is_audit and all(isinstance(error, ChangedOutputError) for error in errors))


def _filtered_observations(context: AssetExecutionContext, config: FilterConfig, lab: Lab) -> Done:
    with explained():
        subjects, stage = subjects_of(context, lab), filtering(Thresholds(**config.model_dump()))
        return materialise(context, subjects, [stage], programs_of(context, subjects))


def _measuring_assets() -> dict[str, AssetsDefinition]:
    found: dict[str, AssetsDefinition] = {}
    for asset in dict.fromkeys(stage.asset for stage in MEASURING):
        has_settings = asset == FILTERED_OBSERVATIONS.asset
        found[asset] = (
            stage_asset(asset, found)(_filtered_observations) if has_settings else _plain_stage_asset(asset, found)
        )
    return found


MEASURED = _measuring_assets()
