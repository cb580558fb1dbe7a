"""The end of the chain: what a run found, and its part of the report."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from learning.heuristics import BRANCH
from learning.promotion import branch_objection
from learning.training import FINAL
from learning.validation import HELD_OUT, WITHOUT_BRANCH, geomeans, judged_over
from resources import reporting
from resources.backends import GRAAL, Backend
from resources.lab import Lab
from resources.programs import catalogue
from resources.steps import own_program
from resources.steps.candidates import broken_down, held_out, with_champion
from resources.steps.models import usable_programs
from resources.steps.validation import VALIDATIONS, Candidates, validation_runs
from warehouse.files import key_of

_SHOWN_FINDINGS = 15


def validated_programs(
    lab: Lab, backend: Backend, ways: Sequence[Candidates] = (held_out, broken_down, with_champion)
) -> list[str]:
    """Those whose validation is of the current models. An older one says nothing about these."""
    known, artefacts = catalogue(), lab.store.artefacts
    real = [name for name in usable_programs(lab, backend) if known.load(name, artefacts).validated]
    passed = [name for name in real if not lab.failure(name, before="validations")]
    either = (lab.current(passed, [VALIDATIONS, validation_runs(timed)]) for timed in ways)
    current = set(itertools.chain(*either))
    return [name for name in passed if name in current]


def _geomeans(lab: Lab, backend: Backend, rows: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, dict[str, Any]]]:
    """The runs behind these validations, and each candidate's geomean."""
    runs = lab.store.tables.read("validation_runs", rows["program"].unique(maintain_order=True))
    # A geomean of only some programs could not be set beside the others.
    timed = [name for name in backend.candidates if len(rows.filter(policy=name)) == rows["program"].n_unique()]
    return runs, {name: found for name in timed if (found := geomeans(runs, rows, name))}


def _compilations(lab: Lab, backend: Backend) -> dict[str, int]:
    """How the compilations of real programs ended, over all forked runs."""
    tables = lab.store.tables
    real = tables.read("programs", usable_programs(lab, backend)).filter(pl.col("role") != "synthetic")["program"]
    compiled = tables.read("compilations", real)
    forked = compiled.filter(outcome="forked").n_unique(["program", "function"])
    return {name: len(compiled.filter(outcome=name)) for name in ("forked", "fell back")} | {"methods": forked}


def summary(lab: Lab, backend: Backend) -> dict[str, Any]:
    """The speedups of the models that are on, the same for each other build that was timed, and the failures."""
    tables, names = lab.store.tables, validated_programs(lab, backend)
    validations = tables.read("validations", names).join(
        tables.read("programs", names).select("program", "role"), on="program", maintain_order="left"
    )
    runs, breakdown = _geomeans(lab, backend, validations.filter(role="train"))
    _, kernels = _geomeans(lab, backend, validations.filter(role="synthetic"))
    on = (
        lab.read_whole("models", backend)
        .filter("chosen", fold=FINAL)["heuristic"]
        .unique(maintain_order=True)
        .to_list()
    )
    added, reason = None, None
    wrong = pl.col("policy").str.starts_with("held-out") & ~pl.col("outputs_match")
    if BRANCH.name in on:
        added, judged = (
            judged_over(runs, HELD_OUT, WITHOUT_BRANCH),
            validations.filter((pl.col("policy") == HELD_OUT) | wrong),
        )
        if reason := branch_objection(judged, breakdown.get(HELD_OUT), breakdown.get(WITHOUT_BRANCH), added):
            on.remove(BRANCH.name)
    policy = WITHOUT_BRANCH if reason else HELD_OUT
    # Wrong results are shown even if their model is off.
    shown = (pl.col("policy") == policy) | ~pl.col("policy").is_in(backend.candidates) | wrong
    return {
        "compiler": backend.name,
        "baseline": backend.baseline,
        "programs": validations.filter(shown).to_dicts(),
        "geomean": breakdown.get(policy),
        "policy": policy,
        "on": on,
        "off": {BRANCH.name: reason} if reason else {},
        "breakdown": list(breakdown.values()),
        "kernels": list(kernels.values()),
        "compilations": _compilations(lab, backend) if backend is GRAAL else {},
        "branch_adds": added and vars(added.effect),
        "failures": tables.read("failures", catalogue().of(backend.name)).to_dicts(),
    }


def write_report(lab: Lab, backend: Backend, found: dict[str, Any], job: str) -> Path:
    """`found` is the run's summary."""
    store, names = lab.store, usable_programs(lab, backend)
    keys = [store.tables.key("filtered_observations", name) for name in names]
    made = {"command": f"forkwise run {job}", "seed": lab.timer.seed}

    def sections() -> dict[str, str]:
        from reports.pages import models_part

        real = store.tables.read("programs", names).filter(role="train")["program"]
        findings = [row | {"program": name} for name in real for row in own_program.findings(lab, name, backend)]
        dearest = sorted(findings, key=lambda row: -row["seconds_lost"])[:_SHOWN_FINDINGS]
        shown = found | made | {"label": backend.label, "sites": dearest}
        return models_part(store.tables, backend.partition, names, shown)

    key = key_of(keys, found, made, store.tables.key("models", backend.partition))
    reporting.update_part(store, f"models-{backend.name}", key, sections)
    return reporting.write_report(store)
