"""`audit` and `compare`: the chain's own stages, on one program that need not be in the corpus."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from compilers.llvm.pragmas import pragma
from compilers.workload import ChangedOutputError
from corpus.errors import ProgramError
from learning.audit import wrong_choices
from learning.filtering import Thresholds
from resources import policies, progress
from resources.backends import BACKENDS, LLVM
from resources.lab import Lab, Step
from resources.programs import Program, load_own
from resources.steps import candidates, jvm, observations, sources, stages, validation
from warehouse.files import replacing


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
        return lab.read("validations", program).row(0, named=True) | {"seconds": seconds, "self_timed": self_timed}


def audit(lab: Lab, manifest: Path) -> dict[str, Any]:
    program = load_own(manifest)
    with lab.holding(program):
        return _audit(lab, program)


def _audit(lab: Lab, program: Program) -> dict[str, Any]:
    from reports.pages import audit_report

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
        "sites": [_finding(program, site) for site in wrong_choices(filtered, sites).to_dicts()],
        "unmeasured": unmeasured.to_dicts(),
    }
    report = lab.store.home / "reports" / f"audit-{program.name}.html"
    with replacing(report) as draft:
        draft.write_text(
            audit_report(result, BACKENDS[program.compiler].label, filtered, lab.read("raw_observations", program))
        )
    return result | {"report": str(report)}


def _finding(program: Program, site: dict[str, Any]) -> dict[str, Any]:
    if program.compiler == LLVM.name:
        return site | {"own": site["llvm"], "pragma": pragma(site["action"])}
    return {"own": site.pop("llvm"), **site, "pragma": None}


def _run(lab: Lab, program: Program, steps: Sequence[Step]) -> None:
    try:
        for step in (step for step in steps if step.applies_to(program)):
            with progress.stage(step.table):
                lab.refresh(step, program)
    except ProgramError as error:
        lab.record_failure(program.name, step.table, str(error))
        raise
    finally:
        lab.store.database.publish()
