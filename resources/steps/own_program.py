"""`audit` and `compare`: the chain's own stages, on one program that need not be in the corpus."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from compilers.llvm.pragmas import pragma
from corpus.errors import ProgramError
from learning.audit import wrong_choices
from learning.filtering import Thresholds
from reports.rendering import part
from resources import policies, progress, reporting
from resources.backends import BACKENDS, LLVM, Backend
from resources.lab import Lab, Step
from resources.programs import Program, load_own
from resources.steps import candidates, jvm, observations, sources, stages, validation
from timing.workload import ChangedOutputError


def compare(
    lab: Lab, manifest: Path, model: str | None, enable: Sequence[str] = (), disable: Sequence[str] = ()
) -> dict[str, Any]:
    program = load_own(manifest)
    chosen, backend = policies.selected(program.compiler, model, enable, disable), BACKENDS[program.compiler]
    candidate = candidates.with_policy(lab, backend, chosen.file, chosen.networks)
    runs = validation.validation_runs(lambda *_: {f"{chosen.name} model": candidate})
    with lab.holding(program):
        _run(lab, program, [sources.PROGRAMS, stages.BASELINES, runs, validation.VALIDATIONS])
        seconds = lab.read("baselines", program).filter(workload="validate")["seconds"].item()
        self_timed = program.manifest.run.regions_file is not None
        row = lab.read("validations", program).row(0, named=True)
    reporting.update_part(lab.store, f"compare-{program.name}", row, lambda: part("compare.html", {"row": row}))
    return row | {"seconds": seconds, "self_timed": self_timed, "note": chosen.note}


def audit(lab: Lab, manifest: Path) -> dict[str, Any]:
    program = load_own(manifest)
    with lab.holding(program):
        return _audit(lab, program)


def _audit(lab: Lab, program: Program) -> dict[str, Any]:
    from reports.pages import audit_part

    steps = [sources.PROGRAMS, stages.BASELINES, stages.SITES, stages.FORKS, stages.MEASUREMENTS, jvm.COMPILATIONS]
    steps += [stages.RAW_OBSERVATIONS, observations.filtering(Thresholds()), observations.FEATURES]
    try:
        _run(lab, program, steps)
    except ChangedOutputError as error:
        return {"program": program.name, "outputs_match": False, "sites": [], "error": str(error)}
    filtered, sites = lab.read("filtered_observations", program), lab.read("sites", program)
    kept = filtered.filter(pl.col("dropped").is_null())["site"].unique()
    reasons = filtered.group_by("site").agg(pl.col("dropped").mode().min())
    unmeasured = (
        sites.filter(pl.col("skipped").ne_missing("cold"), ~pl.col("site").is_in(kept.implode()))
        .join(reasons, on="site", how="left")
        .sort("iterations", descending=True)
        .select("file", "line", "function", "entries", "iterations", reason=pl.coalesce("skipped", "dropped"))
    )
    result = {
        "program": program.name,
        "compiler": program.compiler,
        "outputs_match": True,
        "seconds": lab.read("baselines", program).filter(workload="train")["seconds"].item(),
        "measured": len(kept),
        "sites": findings(lab, program.name, BACKENDS[program.compiler]),
        "unmeasured": unmeasured.to_dicts(),
    }
    label, raw = BACKENDS[program.compiler].label, lab.read("raw_observations", program)
    reporting.update_part(lab.store, f"audit-{program.name}", result, lambda: audit_part(result, label, filtered, raw))
    return result | {"report": str(reporting.write_report(lab.store))}


def findings(lab: Lab, name: str, backend: Backend) -> list[dict[str, Any]]:
    """Where the compiler chose wrong in this program, the dearest first."""
    sites = wrong_choices(*(lab.store.tables.read(table, [name]) for table in ("filtered_observations", "sites")))
    if backend is LLVM:
        return [site | {"own": site["llvm"], "pragma": pragma(site["action"])} for site in sites.to_dicts()]
    return [site | {"pragma": None} for site in sites.rename({"llvm": "own"}).to_dicts()]


def _run(lab: Lab, program: Program, steps: Sequence[Step]) -> None:
    try:
        for step in (step for step in steps if step.applies_to(program)):
            with progress.stage(step.table):
                lab.refresh(step, program)
    except ProgramError as error:
        lab.store.require_space()
        lab.record_failure(program.name, step.table, str(error))
        raise
    finally:
        lab.store.database.publish()
