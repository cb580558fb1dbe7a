"""Trains a challenger, races it against the champion, and promotes it if nothing speaks against that."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import polars as pl

from compilers.policy_file import POLICY_FILE
from learning.models import available_kinds
from learning.promotion import duel
from learning.training import Training
from learning.validation import CHAMPION
from resources import releases, reporting
from resources.backends import GRAAL, Backend
from resources.job_names import NIGHTLY
from resources.lab import Lab
from resources.nightly.measuring import Measuring
from resources.nightly.settings import Settings
from resources.steps import results, validation
from resources.steps.candidates import with_champion
from resources.steps.cards import make_release
from resources.steps.exports import build_plugins, export_models
from resources.steps.models import train_models, usable_programs
from timing.machine import machine
from warehouse.files import key_of

_FIGURES = ("programs", "speedup", "ci_low", "ci_high", "control", "code_size", "compile_time")


def retrain(lab: Lab, backend: Backend, settings: Settings) -> None:
    train_models(lab, backend, Training(available_kinds() if settings.networks else ("trees",)))
    export_models(lab, backend)
    build_plugins(lab, backend)


def race(lab: Lab, backend: Backend) -> dict[str, str]:
    """On every real program. Returns those that could not be validated, with the cause."""
    programs = lab.store.tables.read("programs", usable_programs(lab, backend))
    names = programs.filter(pl.col("role").is_in(["train", "test"]))["program"].to_list()
    lab.run(validation.validation_runs(with_champion), names)
    return lab.run(validation.VALIDATIONS, names).failed


def decide(
    lab: Lab, backend: Backend, settings: Settings, waiting: Sequence[str], unvalidated: Mapping[str, str]
) -> dict[str, Any]:
    store, found = lab.store, results.summary(lab, backend)
    names = [name for name in results.validated_programs(lab, backend, [with_champion]) if name not in unvalidated]
    runs, rows = (store.tables.read(table, names) for table in ("validation_runs", "validations"))
    outcome = duel(runs, rows, found["policy"], settings.min_programs, settings.max_compile_time)
    folder, reason = make_release(lab, backend, found, NIGHTLY), outcome.objection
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
    results.write_report(lab, backend, found, NIGHTLY)
    if not reason:
        why = "{speedup:.3f} times as fast as the champion".format(**outcome.figures)
        releases.switch(store, backend.name, "trained", "promoted", folder.name, why)
    figures = {name: outcome.figures.get(name) for name in _FIGURES}
    return figures | {
        "regression": outcome.regression or bool(unvalidated) or bool(reason and wrong),
        "promoted": not reason,
        "reason": reason,
        "release": folder.name,
    }


def blocked(problems: Sequence[str]) -> dict[str, Any]:
    reason = f"the data failed its checks: {'; '.join(problems)}"
    return dict.fromkeys((*_FIGURES, "release")) | {"regression": False, "promoted": False, "reason": reason}


def record(lab: Lab, backend: Backend, measuring: Measuring, outcome: Mapping[str, Any]) -> dict[str, Any]:
    """The night's row, with the report's path."""
    row = {"at": datetime.now(UTC).replace(tzinfo=None), "compiler": backend.name, **outcome}
    row |= {name: sorted(getattr(measuring, name)) for name in ("measured", "waiting", "failed")}
    row |= {"toolchain": (lab.graal if backend is GRAAL else lab.llvm).toolchain.name, "machine": machine()}
    lab.store.tables.write("nights", key_of(row), key_of(row), pl.DataFrame([row]))
    lab.store.database.publish()
    return row | {"at": row["at"].isoformat(), "report": str(reporting.write_report(lab.store))}
