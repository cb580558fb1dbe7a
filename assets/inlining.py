"""Evolved inlining networks. They share their builds, so one step makes those of these assets that are selected."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
from dagster import AssetExecutionContext, AssetKey, AssetOut, AssetSpec, BackfillPolicy, multi_asset

from assets.partitions import PROGRAMS
from assets.recording import Context, Done, done, explained, last_recorded, record, record_as_released
from assets.scope import subjects_of
from resources.chain_lock import ChainLock
from resources.lab import Lab
from resources.mx import Mx
from warehouse.files import code_of, key_of
from warehouse.revisions import revision
from workflows.job_names import INLINING_JOBS, PORT
from workflows.subjects import Subjects

if TYPE_CHECKING:
    from workflows.inlining.studies import Study
    from workflows.inlining.suite import Builder

STUDIES, RESULTS, POLICIES = NAMES = ("inlining_studies", "inlining_results", "inlining_policies")
_DESCRIPTIONS = {
    STUDIES: "Networks that decide which calls to inline, evolved on some programs of the corpus.",
    RESULTS: "What those networks do to the speed and size of a program that was held out of their evolution. The"
    " programs that they evolved on have no result.",
    POLICIES: "The best network for each optimisation level, with its card. It comes into use only if it is better than"
    " the one in use.",
}
_OUTPUTS = {name: "result" if name == POLICIES else name for name in NAMES}
_FIGURES = ("level", "policy", "speedup", "ci_low", "ci_high", "size", "reachable", "difference")


def _out(name: str) -> AssetOut:
    spec = AssetSpec(
        name,
        description=_DESCRIPTIONS[name],
        group_name="inlining",
        code_version=key_of(code_of("learning/inlining"), revision("inlining")),
        partitions_def=PROGRAMS if name == RESULTS else None,
    )
    return AssetOut.from_spec(spec, is_required=False)


@multi_asset(
    name="evolve_corpus",
    description="Evolves inlining networks, and judges them on programs that they never saw.",
    outs={_OUTPUTS[name]: _out(name) for name in NAMES},
    internal_asset_deps={_OUTPUTS[name]: set(map(AssetKey, NAMES[:place])) for place, name in enumerate(NAMES)},
    backfill_policy=BackfillPolicy.single_run(),
    can_subset=True,
)
def inlining(context: AssetExecutionContext, lab: Lab, mx: Mx, chain: ChainLock) -> Iterator[Done]:
    from workflows.inlining.studies import of_job
    from workflows.inlining.suite import Builder

    selected = [name for name in NAMES if AssetKey(name) in context.selected_asset_keys]
    # From the graph, the studies of the last job are made again.
    last = last_recorded(context, STUDIES).get("made by", "").removeprefix("forkwise run ")
    job = next(name for name in (context.job_name, last, INLINING_JOBS[0]) if name in INLINING_JOBS)
    with explained():
        subjects = subjects_of(context, lab)
        result = evolve(context, subjects, of_job(subjects, job), Builder(mx, PORT), f"forkwise run {job}", selected)
    yield from (done(result, _OUTPUTS[name]) for name in selected)


def evolve(
    context: Context,
    subjects: Subjects,
    studies: Sequence["Study"],
    builder: "Builder",
    command: str,
    selected: Collection[str] = NAMES,
) -> dict[str, Any] | None:
    from workflows.inlining.running import release_policies, run_studies

    found = run_studies(subjects, studies, builder)
    if STUDIES in selected:
        rows = [{"level": study["level"], **entry} for study in found.studies for entry in study["experiments"]]
        record(
            context,
            STUDIES,
            key_of(found.networks),
            {"experiments": pl.DataFrame(rows), "failures": found.failures, "made by": command},
        )
    judged = [row for study in found.studies for row in study["programs"]] * (RESULTS in selected)
    for program in dict.fromkeys(row["program"] for row in judged):
        rows = [{name: row[name] for name in _FIGURES} for row in judged if row["program"] == program]
        record(context, RESULTS, key_of(rows), {"results": pl.DataFrame(rows, infer_schema_length=None)}, program)
    if POLICIES not in selected:
        return None
    result = release_policies(subjects.store, found, command)
    report, states = Path(result["report"]), {f"{s['compiler']} {s['level']}": s["off"] or "on" for s in found.studies}
    record(context, POLICIES, key_of(result["models"]), {**states, "policies": result["models"], "report": report})
    for compiler, model in result["models"].items():
        held_out = {study["level"]: study["policies"] for study in found.studies if study["compiler"] == compiler}
        figures = {"policy": Path(model["policy"]), "report": report, "held_out": held_out}
        record_as_released(context, ["inlining", compiler], figures)
    return result
