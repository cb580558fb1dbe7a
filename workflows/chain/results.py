"""The end of the chain: what a run found, and its part of the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from compilers.interface import Compiler
from learning.audit import wrong_choices
from learning.heuristics import BRANCH
from learning.promotion import branch_objection
from learning.training import FINAL
from learning.validation import HELD_OUT, WITHOUT_BRANCH, geomeans, judged_over
from warehouse.files import key_of
from warehouse.store import Store
from warehouse.tables import Tables
from workflows import reporting
from workflows.chain.selection import usable_programs, validated_programs
from workflows.subjects import Subjects

_SHOWN_FINDINGS = 15


@dataclass(frozen=True)
class Results:
    """`summary` has the speedups of the models that are on, the same for each other build, and the failures."""

    usable: Sequence[str]
    validations: pl.DataFrame
    summary: dict[str, Any]


def results_of(subjects: Subjects, compiler: Compiler) -> Results:
    tables, usable = subjects.store.tables, usable_programs(subjects, compiler)
    names = validated_programs(subjects, usable)
    validations = tables.read("validations", names).join(
        tables.read("programs", names).select("program", "role"), on="program", maintain_order="left"
    )
    found = _summary(tables, compiler, validations) | {
        "compilations": _compilations(tables, usable) if compiler.is_jit else {},
        "failures": tables.read("failures", subjects.catalogue.of(compiler.name)).to_dicts(),
    }
    return Results(usable, validations, found)


def findings(tables: Tables, name: str, compiler: Compiler) -> list[dict[str, Any]]:
    """Where the compiler chose wrong in this program, the costliest first. `own` is what it chose."""
    sites = wrong_choices(*(tables.read(table, [name]) for table in ("filtered_observations", "sites")))
    named = sites.with_columns(own="llvm").rename({"llvm": compiler.name})
    return [site | {"pragma": compiler.pragma(site["action"])} for site in named.to_dicts()]


def update_report(store: Store, compiler: Compiler, results: Results, command: str, seed: int) -> None:
    tables, names, made = store.tables, results.usable, {"command": command, "seed": seed}

    def sections() -> dict[str, str]:
        from reports.pages import models_part

        real = tables.read("programs", names).filter(role="train")["program"]
        found = [row | {"program": name} for name in real for row in findings(tables, name, compiler)]
        costliest = sorted(found, key=lambda row: -row["seconds_lost"])[:_SHOWN_FINDINGS]
        shown = results.summary | made | {"label": compiler.label, "is_jit": compiler.is_jit, "sites": costliest}
        return models_part(tables, compiler.partition, names, shown)

    keys = [tables.key("filtered_observations", name) for name in names]
    key = key_of(keys, results.summary, made, tables.key("models", compiler.partition))
    reporting.update_part(store, f"models-{compiler.name}", key, sections)


def _summary(tables: Tables, compiler: Compiler, validations: pl.DataFrame) -> dict[str, Any]:
    runs, breakdown = _geomeans(tables, compiler, validations.filter(role="train"))
    _, kernels = _geomeans(tables, compiler, validations.filter(role="synthetic"))
    final = tables.read("models", [compiler.partition]).filter("chosen", fold=FINAL)
    on, added, reason = final["heuristic"].unique(maintain_order=True).to_list(), None, None
    wrong = pl.col("policy").str.starts_with("held-out") & ~pl.col("outputs_match")
    if BRANCH.name in on:
        added = judged_over(runs, HELD_OUT, WITHOUT_BRANCH)
        judged = validations.filter((pl.col("policy") == HELD_OUT) | wrong)
        if reason := branch_objection(judged, breakdown.get(HELD_OUT), breakdown.get(WITHOUT_BRANCH), added):
            on.remove(BRANCH.name)
    policy = WITHOUT_BRANCH if reason else HELD_OUT
    # Wrong results are shown even if their model is off.
    shown = (pl.col("policy") == policy) | ~pl.col("policy").is_in(compiler.candidates()) | wrong
    return {
        "compiler": compiler.name,
        "baseline": compiler.baseline,
        "programs": validations.filter(shown).to_dicts(),
        "geomean": breakdown.get(policy),
        "policy": policy,
        "on": on,
        "off": {BRANCH.name: reason} if reason else {},
        "breakdown": list(breakdown.values()),
        "kernels": list(kernels.values()),
        "branch_adds": added and vars(added.effect),
    }


def _geomeans(tables: Tables, compiler: Compiler, rows: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, dict[str, Any]]]:
    """The runs behind these validations, and each candidate's geomean."""
    runs = tables.read("validation_runs", rows["program"].unique(maintain_order=True))
    # A geomean of only some programs could not be set beside the others.
    timed = [name for name in compiler.candidates() if len(rows.filter(policy=name)) == rows["program"].n_unique()]
    return runs, {name: found for name in timed if (found := geomeans(runs, rows, name))}


def _compilations(tables: Tables, usable: Sequence[str]) -> dict[str, int]:
    """How the compilations of real programs ended, over all forked runs."""
    real = tables.read("programs", usable).filter(pl.col("role") != "synthetic")["program"]
    compiled = tables.read("compilations", real)
    forked = compiled.filter(outcome="forked").n_unique(["program", "function"])
    return {name: len(compiled.filter(outcome=name)) for name in ("forked", "fell back")} | {"methods": forked}
