"""The artefacts of a tuning. They share a budget and their builds, so one step makes those that are selected."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dagster import (
    AssetExecutionContext,
    AssetKey,
    AssetOut,
    BackfillPolicy,
    Config,
    multi_asset,
)
from pydantic import Field

from assets.own_programs import MANIFEST
from assets.partitions import PROGRAMS
from assets.recording import Done, done, explained, last_recorded, record, record_as_released
from assets.scope import TUNE_OP, each_program, programs_of, subjects_of
from resources.lab import Lab
from warehouse.files import key_of
from warehouse.revisions import revision
from workflows import reporting
from workflows.subjects import Subjects
from workflows.tuning.phases import CHARACTERISATIONS, CONFIRMATIONS, FOLDERS, PHASES, PROFILES, TRIALS, Wanted

_DESCRIPTIONS = {
    PROFILES: "How often each part of the program ran on the training workload, for builds with PGO.",
    CHARACTERISATIONS: "The program's hot files and its mix of instructions. A tuning starts from what helped programs"
    " like it.",
    TRIALS: "The builds that a tuning tried within its budget, each with its choices and its time on the training"
    " workload.",
    CONFIRMATIONS: "The speedup of the best build over the plain one, in fresh runs of the validation workload.",
    FOLDERS: "The folder with the winning flags and the files that apply them. Commit it, and build with it.",
}
# The folder is the step's result.
_OUTPUTS = {name: "result" if name == FOLDERS else name for name in PHASES}


class TuneConfig(Config):
    manifest: str | None = Field(
        default=None, description=f"{MANIFEST} With no setting at all, it has those of that program's last tuning."
    )
    out: str | None = Field(
        default=None, description="The folder for the winning flags. By default, tuned/NAME in FORKWISE_HOME."
    )
    budget: str = Field(
        default="0", description="How long to tune, such as 90s or 5m. With 0, one build is predicted and timed."
    )
    objective: str = Field(default="time", description="What to make smaller: time, or size of the machine code.")
    max_size: str | None = Field(default=None, description="A cap on the machine code, such as 110% or 200k.")
    without: list[str] = Field(default=[], description="Choices never to use. `forkwise tune --list` shows them all.")
    march_native: bool = Field(default=False, description="Allow a build that needs this machine's processor.")
    reorder_floats: bool = Field(default=False, description="Allow builds that round floating point differently.")
    adapt: bool = Field(default=False, description="Allow loops that keep several versions, and choose as they run.")
    knowledge: str = Field(
        default="all", description="Whose earlier trials steer the search: those of all programs, of others, or none."
    )
    started: float | None = Field(
        default=None, description="When the budget began, in seconds since 1970. By default, when this step starts."
    )
    allow: list[str] = Field(default=[], description="Choices with a risk to opt in to, such as pie.")
    portable: bool = Field(default=False, description="Deliver only flags and a profile, for a stock compiler.")
    max_memory: str | None = Field(
        default=None, description="A cap on the peak memory, such as 150%. On the JVM it is 100% by default."
    )


@multi_asset(
    name=TUNE_OP,
    description="Finds the fastest or smallest build of a program that gives the same output.",
    outs={
        _OUTPUTS[name]: AssetOut(key=name, description=text, is_required=False, code_version=key_of(revision("trials")))
        for name, text in _DESCRIPTIONS.items()
    },
    deps=["programs"],
    internal_asset_deps={
        _OUTPUTS[name]: set(map(AssetKey, ("programs", *PHASES[:place]))) for place, name in enumerate(PHASES)
    },
    group_name="tuning",
    partitions_def=PROGRAMS,
    backfill_policy=BackfillPolicy.single_run(),
    can_subset=True,
)
def tunings(context: AssetExecutionContext, config: TuneConfig, lab: Lab) -> Iterator[Done]:
    selected = [name for name in PHASES if AssetKey(name) in context.selected_asset_keys]

    def tune(name: str) -> dict[str, Any] | None:
        # The launchpad fills in the defaults, so those count as no settings.
        has_settings = config != TuneConfig()
        settings = config.model_dump() if has_settings else last_recorded(context, TRIALS, name).get("settings", {})
        return _tune(context, subjects, name, settings, selected)

    with explained():
        subjects = subjects_of(context, lab)
        result = each_program(context, programs_of(context, subjects), tune)[-1]
        if result:
            reporting.write_report(lab.store)
    yield from (done(result, _OUTPUTS[name]) for name in selected)


def _tune(
    context: AssetExecutionContext, subjects: Subjects, name: str, settings: dict[str, Any], selected: list[str]
) -> dict[str, Any] | None:
    from workflows.tuning.request import Request
    from workflows.tuning.tuning import tunable, tune

    program = tunable(subjects.named(name).program)
    out = Path(settings.get("out") or subjects.store.home / "tuned" / name).absolute()
    paths: dict[str, Any] = {"manifest": program.manifest.path, "out": out}
    request = Request(**settings | paths)
    repeatable = {key: value for key, value in settings.items() if key not in ("manifest", "started")}

    def made(asset: str, version: str, figures: dict[str, Any]) -> None:
        record(context, asset, version, figures | {"settings": repeatable | {"out": str(out)}}, name)

    if result := tune(subjects, program, request, Wanted(selected, made)):
        record_as_released(context, ["tunings", program.name], {"result": result})
    return result
