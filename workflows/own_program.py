"""Audits and comparisons: the chain's own stages, on one program that need not be in the corpus."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from compilers.interface import Compiler
from compilers.subject import Subject
from learning.audit import covered_seconds
from learning.filtering import Thresholds
from reports import progress
from reports.rendering import part
from timing.own_times import is_self_timed
from timing.workload import ChangedOutputError
from workflows import policies, reporting
from workflows.chain.candidates import with_policy
from workflows.chain.results import findings
from workflows.chain.running import run_stages
from workflows.chain.stages import (
    BASELINES,
    BRANCHES,
    FILTERED_OBSERVATIONS,
    MEASURING,
    PROGRAMS,
    VALIDATIONS,
    filtering,
    validating,
)

AUDITING = tuple(stage for stage in MEASURING if stage is not BRANCHES)
BEFORE_COMPARING = (PROGRAMS, BASELINES)


def compare(
    subject: Subject[Compiler], model: str | None, enable: Sequence[str] = (), disable: Sequence[str] = ()
) -> dict[str, Any]:
    program, store = subject.program, subject.store
    chosen = policies.selected(program.compiler, model, enable, disable)
    candidate = with_policy(subject.compiler, chosen.file, chosen.networks)
    with store.holding(program.name), progress.stage("comparison"):
        run_stages([*BEFORE_COMPARING, validating(lambda _: {f"{chosen.name} model": candidate}), VALIDATIONS], subject)
        seconds = subject.read("baselines").filter(workload="validate")["seconds"].item()
        row = subject.read("validations").row(0, named=True)
    reporting.update_part(store, f"compare-{program.name}", row, lambda: part("compare.html", {"row": row}))
    return row | {"seconds": seconds, "self_timed": is_self_timed(program.manifest), "note": chosen.note}


def audit(subject: Subject[Compiler], thresholds: Thresholds) -> dict[str, Any]:
    """Those of its stages that are out of date run first."""
    stages = (filtering(thresholds) if stage is FILTERED_OBSERVATIONS else stage for stage in AUDITING)
    with subject.store.holding(subject.program.name):
        try:
            run_stages(stages, subject)
        except ChangedOutputError as error:
            return wrong_output(subject.program.name, str(error))
        return _audit(subject)


def wrong_output(name: str, cause: str) -> dict[str, Any]:
    """The audit of a program whose forks changed its output."""
    return {"program": name, "outputs_match": False, "sites": [], "error": cause}


def _audit(subject: Subject[Compiler]) -> dict[str, Any]:
    from reports.pages import audit_part

    name, compiler, store = subject.program.name, subject.compiler, subject.store
    filtered, sites = subject.read("filtered_observations"), subject.read("sites")
    kept = filtered.filter(pl.col("dropped").is_null())["site"].unique()
    reasons = filtered.group_by("site").agg(pl.col("dropped").mode().min())
    unmeasured = (
        sites.filter(pl.col("skipped").ne_missing("cold"), ~pl.col("site").is_in(kept.implode()))
        .join(reasons, on="site", how="left")
        .sort("iterations", descending=True)
        .select("file", "line", "function", "entries", "iterations", reason=pl.coalesce("skipped", "dropped"))
    )
    seconds, measured = subject.read("baselines").filter(workload="train")["seconds"].item(), covered_seconds(filtered)
    # Probes keep one entry of a loop from overlapping the next, so the loops can add up to more than the run.
    whole = max(seconds, measured, 1e-9)
    result = {
        "program": name,
        "compiler": compiler.name,
        "outputs_match": True,
        "seconds": seconds,
        "covered": measured / whole,
        "measured": len(kept),
        "sites": [site | {"share": site["seconds_lost"] / whole} for site in findings(store.tables, name, compiler)],
        "unmeasured": unmeasured.to_dicts(),
    }
    raw = subject.read("raw_observations")
    reporting.update_part(store, f"audit-{name}", result, lambda: audit_part(result, compiler.label, filtered, raw))
    return result | {"report": str(reporting.write_report(store))}
