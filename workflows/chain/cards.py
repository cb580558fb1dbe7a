"""A release: the final policy, its card, and the folds' policies by which a later challenger is judged fairly."""

import json
import shutil
from pathlib import Path
from typing import Any

import polars as pl

from compilers.interface import Compiler
from compilers.policy_file import CARD_FILE, FOLDS_FOLDER, FORMAT, POLICY_FILE
from corpus.errors import ProgramError
from learning.branches.quality import accuracy, calibration_error
from learning.forking import DEFAULT
from learning.heuristics import learns_branches
from learning.promotion import objection
from learning.training import FINAL
from timing.timer import Timer
from warehouse.files import key_of
from warehouse.store import Store
from workflows import policies, releases
from workflows.chain.models import training_seed
from workflows.chain.results import Results

_FIGURES = ("program", "role", "policy", "speedup", "ci_low", "ci_high", "code_size", "compile_time", "outputs_match")


def promote(store: Store, compiler: Compiler, timer: Timer, results: Results, command: str) -> dict[str, Any]:
    """Makes the final model the latest, and also the promoted one if it is significantly better. Says which."""
    found, folder = results.summary, make_release(store, compiler, timer, results, command)
    validations = results.validations.filter(policy=found["policy"])
    reason = objection(validations, found["geomean"], _champion(compiler, folder / POLICY_FILE))
    if unbuilt := [row["program"] for row in found["failures"] if row["stage"] == "validation_runs"]:
        reason = f"the validation of {', '.join(unbuilt)} failed"
    if releases.was_rolled_back(store, folder / POLICY_FILE):
        reason = "the same model was rolled back before"
    if reason:
        releases.refuse(store, folder.name, reason)
    else:
        why = "{speedup:.3f} times as fast as the plain compiler".format(**found["geomean"])
        releases.switch(store, compiler.name, "trained", "promoted", folder.name, why)
    return {"promoted": reason is None, "reason": reason, "folder": str(folder)}


def make_release(store: Store, compiler: Compiler, timer: Timer, results: Results, command: str) -> Path:
    """It becomes the latest model."""
    if (plugins := store.tables.read("plugins", [compiler.partition])).is_empty():
        raise ProgramError("there are no plugins yet. Materialise that stage first.")
    policy, card = Path(plugins.filter(fold=FINAL)["policy"].item()), _card(store, compiler, timer, results, command)

    def write(folder: Path) -> None:
        shutil.copyfile(policy, folder / POLICY_FILE)
        (folder / CARD_FILE).write_text(json.dumps(card, indent=1) + "\n")
        (folds := folder / FOLDS_FOLDER).mkdir()
        for (first, *others), fold in plugins.filter(pl.col("held_out").list.len() > 0)["held_out", "policy"].rows():
            shutil.copyfile(fold, folds / first)
            for group in others:
                (folds / group).symlink_to(first)

    folder = store.artefacts.ensure(releases.KIND, key_of(policy.parent.name, card), write)
    releases.switch(store, compiler.name, "trained", "made", folder.name, card["command"])
    return folder


def _champion(compiler: Compiler, challenger: Path) -> dict[str, float] | None:
    """The held-out figures of the policy in use, unless that is the challenger itself."""
    _, folder = policies.policy_folder(compiler.name)
    if not (folder / POLICY_FILE).exists() or (folder / POLICY_FILE).read_bytes() == challenger.read_bytes():
        return None
    card = policies.card(folder)
    if not (figures := card["held_out"]["real_programs"]):
        return None
    # With every model off, builds are the plain compiler's. A challenger still needs as many programs.
    return dict(figures) | ({"speedup": 1.0} if card.get("on") == [] else {})


def _card(store: Store, compiler: Compiler, timer: Timer, results: Results, command: str) -> dict[str, Any]:
    tables, names, found, validations = store.tables, results.usable, results.summary, results.validations
    kept = tables.scan("filtered_observations", names).filter(pl.col("dropped").is_null(), action=DEFAULT)
    data = kept.join(tables.scan("programs", names), on="program").group_by("role")
    origin = tables.scan("raw_observations", names).select(pl.col("toolchain", "machine").unique().sort().implode())
    quality = tables.read("branch_quality", [compiler.partition])
    branches = {
        "branch_adds": found["branch_adds"] and rounded(found["branch_adds"]),
        "branch_accuracy": [rounded(row) for row in accuracy(quality).to_dicts()],
        "branch_calibration_error": rounded(calibration_error(quality)),
    }
    layouts, repeats = compiler.validation_size(timer)
    return {
        "format": FORMAT,
        "command": command,
        "seed": training_seed(store, compiler),
        "layouts": layouts,
        "repeats": repeats,
        "on": found["on"],
        "off": found["off"],
        "models": tables.read("models", [compiler.partition])
        .filter(fold=FINAL)
        .drop("fold", "held_out", "artefact")
        .to_dicts(),
        "data": data.agg(programs=pl.col("program").n_unique(), loops=pl.len()).sort("role").collect().to_dicts(),
        **origin.collect().row(0, named=True),
        "held_out": {
            "machine": validations["machine"].unique().sort().to_list(),
            "real_programs": found["geomean"] and rounded(found["geomean"]),
            "breakdown": [rounded(row) for row in found["breakdown"]],
            **(branches if learns_branches(compiler.name) else {"kernels": [rounded(row) for row in found["kernels"]]}),
            "programs": [rounded(row) for row in validations.select(_FIGURES).to_dicts()],
        },
    }


def rounded(row: dict[str, Any]) -> dict[str, Any]:
    return {name: round(value, 4) if isinstance(value, float) else value for name, value in row.items()}
