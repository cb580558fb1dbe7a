"""Promotes a night's models, the challenger, if they beat those in use, the champion, and records the night."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import polars as pl

from compilers.interface import Compiler
from compilers.policy_file import POLICY_FILE
from learning.promotion import duel
from learning.validation import CHAMPION
from timing.machine import machine
from warehouse.files import key_of
from warehouse.store import Store
from workflows import releases, reporting
from workflows.chain.candidates import with_champion
from workflows.chain.cards import make_release
from workflows.chain.results import results_of, update_report
from workflows.chain.selection import usable_programs, validated_programs
from workflows.chain.stages import VALIDATION_RUNS, VALIDATIONS
from workflows.job_names import NIGHTLY
from workflows.nightly.measuring import Measuring
from workflows.nightly.settings import Settings
from workflows.subjects import Subjects

_FIGURES = ("programs", "speedup", "ci_low", "ci_high", "control", "code_size", "compile_time")
_COMMAND = f"forkwise run {NIGHTLY}"


def real_programs(subjects: Subjects, compiler: Compiler) -> list[str]:
    """Those on which the challenger meets the champion."""
    programs = subjects.store.tables.read("programs", usable_programs(subjects, compiler))
    return programs.filter(pl.col("role").is_in(["train", "test"]))["program"].to_list()


def decide(subjects: Subjects, compiler: Compiler, settings: Settings, waiting: Sequence[str]) -> dict[str, Any]:
    store, results = subjects.store, results_of(subjects, compiler)
    failures = store.tables.read("failures", real_programs(subjects, compiler))
    unvalidated = failures.filter(pl.col("stage").is_in([VALIDATION_RUNS.table, VALIDATIONS.table]))[
        "program"
    ].to_list()
    names = [name for name in validated_programs(subjects, results.usable, [with_champion]) if name not in unvalidated]
    runs, rows = (store.tables.read(table, names) for table in ("validation_runs", "validations"))
    outcome = duel(runs, rows, results.summary["policy"], settings.min_programs, settings.max_compile_time)
    folder, reason = make_release(store, compiler, subjects.timer, results, _COMMAND), outcome.objection
    if unvalidated:
        reason = reason or f"the validation of {', '.join(unvalidated)} failed"
    # The champion may owe its place to them.
    known = store.tables.read("programs", waiting)
    if stale := sorted(name for name in known.filter(role="train")["program"] if store.tables.key("features", name)):
        reason = reason or f"{', '.join(stale)} must be measured again first"
    if releases.was_rolled_back(store, folder / POLICY_FILE):
        reason = "the same model was rolled back before"
    wrong = rows.filter(policy=CHAMPION, outputs_match=False)["program"].to_list()
    if reason and wrong:
        reason += f". Roll the champion back, for it changed the results of {', '.join(wrong)}"
    # Afterwards these validations are no longer those of the champion.
    update_report(store, compiler, results, _COMMAND, subjects.timer.seed)
    if reason:
        releases.refuse(store, folder.name, reason)
    else:
        why = "{speedup:.3f} times as fast as the champion".format(**outcome.figures)
        releases.switch(store, compiler.name, "trained", "promoted", folder.name, why)
    return {name: outcome.figures.get(name) for name in _FIGURES} | {
        "regression": outcome.regression or bool(unvalidated) or bool(reason and wrong),
        "promoted": not reason,
        "reason": reason,
        "release": folder.name,
    }


def blocked(problems: Sequence[str]) -> dict[str, Any]:
    reason = f"the data failed its checks: {'; '.join(problems)}"
    return dict.fromkeys((*_FIGURES, "release")) | {"regression": False, "promoted": False, "reason": reason}


def record(store: Store, compiler: Compiler, measuring: Measuring, outcome: Mapping[str, Any]) -> dict[str, Any]:
    """The night's row, with the report's path."""
    row = {"at": datetime.now(UTC).replace(tzinfo=None), "compiler": compiler.name, **outcome}
    row |= {name: sorted(getattr(measuring, name)) for name in ("measured", "waiting", "failed")}
    row |= {"toolchain": compiler.toolchain.name, "machine": machine()}
    store.tables.write("nights", key_of(row), key_of(row), pl.DataFrame([row]))
    store.database.publish()
    return row | {"at": row["at"].isoformat(), "report": str(reporting.write_report(store))}
