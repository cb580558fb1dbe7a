"""A release: the final policy, its card, and the folds' policies by which a later challenger is judged fairly."""

import json
import shutil
from pathlib import Path
from typing import Any

import polars as pl

from compilers.policy_file import CARD_FILE, FOLDS_FOLDER, FORMAT, POLICY_FILE
from learning.branches.quality import accuracy, calibration_error
from learning.forking import DEFAULT
from learning.promotion import objection
from learning.training import FINAL
from resources import policies, releases
from resources.backends import GRAAL, Backend
from resources.lab import Lab
from resources.steps.models import usable_programs
from resources.steps.results import summary, validated_programs
from warehouse.files import key_of


def promote(lab: Lab, backend: Backend, job: str) -> dict[str, Any]:
    """Make the final model the latest, and also the promoted one if it is significantly better. Says which."""
    store, found = lab.store, summary(lab, backend)
    folder = make_release(lab, backend, found, job)
    validations = store.tables.read("validations", validated_programs(lab, backend)).filter(policy=found["policy"])
    reason = objection(validations, found["geomean"], _champion(backend, folder / POLICY_FILE))
    if unbuilt := [row["program"] for row in found["failures"] if row["stage"] == "validation_runs"]:
        reason = f"the validation of {', '.join(unbuilt)} failed"
    if releases.was_rolled_back(store, folder / POLICY_FILE):
        reason = "the same model was rolled back before"
    if not reason:
        why = "{speedup:.3f} times as fast as the plain compiler".format(**found["geomean"])
        releases.switch(store, backend.name, "trained", "promoted", folder.name, why)
    return {"promoted": reason is None, "reason": reason, "folder": str(folder)}


def make_release(lab: Lab, backend: Backend, found: dict[str, Any], job: str) -> Path:
    """It becomes the latest model. `found` is the run's summary."""
    plugins, card = lab.read_whole("plugins", backend), _card(lab, backend, found, job)
    policy = Path(plugins.filter(fold=FINAL)["policy"].item())

    def write(folder: Path) -> None:
        shutil.copyfile(policy, folder / POLICY_FILE)
        (folder / CARD_FILE).write_text(json.dumps(card, indent=1) + "\n")
        (folds := folder / FOLDS_FOLDER).mkdir()
        for (first, *others), fold in plugins.filter(pl.col("held_out").list.len() > 0)["held_out", "policy"].rows():
            shutil.copyfile(fold, folds / first)
            for group in others:
                (folds / group).symlink_to(first)

    folder = lab.store.artefacts.ensure(releases.KIND, key_of(policy.parent.name, card), write)
    releases.switch(lab.store, backend.name, "trained", "made", folder.name, card["command"])
    return folder


def _champion(backend: Backend, challenger: Path) -> dict[str, float] | None:
    """The held-out figures of the policy in use, unless that is the challenger itself."""
    _, folder = policies.policy_folder(backend.name)
    if not (folder / POLICY_FILE).exists() or (folder / POLICY_FILE).read_bytes() == challenger.read_bytes():
        return None
    card = policies.card(folder)
    if not (figures := card["held_out"]["real_programs"]):
        return None
    # With every model off, builds are the plain compiler's. A challenger still needs as many programs.
    return dict(figures) | ({"speedup": 1.0} if card.get("on") == [] else {})


def _card(lab: Lab, backend: Backend, found: dict[str, Any], job: str) -> dict[str, Any]:
    tables, names = lab.store.tables, usable_programs(lab, backend)
    kept = tables.scan("filtered_observations", names).filter(pl.col("dropped").is_null(), action=DEFAULT)
    data = kept.join(tables.scan("programs", names), on="program").group_by("role")
    origin = tables.scan("raw_observations", names).select(pl.col("toolchain", "machine").unique().sort().implode())
    validations = tables.read("validations", validated_programs(lab, backend)).join(
        tables.read("programs", names).select("program", "role"), on="program", maintain_order="left"
    )
    quality = lab.read_whole("branch_quality", backend)
    branches = {
        "branch_adds": found["branch_adds"] and rounded(found["branch_adds"]),
        "branch_accuracy": [rounded(row) for row in accuracy(quality).to_dicts()],
        "branch_calibration_error": rounded(calibration_error(quality)),
    }
    figures = (
        "program",
        "role",
        "policy",
        "speedup",
        "ci_low",
        "ci_high",
        "code_size",
        "compile_time",
        "outputs_match",
    )
    return {
        "format": FORMAT,
        "command": f"forkwise run {job}",
        "layouts": lab.timer.jvm_pairs if backend is GRAAL else lab.timer.layouts,
        "repeats": 1 if backend is GRAAL else lab.timer.repeats,
        "on": found["on"],
        "off": found["off"],
        "models": lab.read_whole("models", backend).filter(fold=FINAL).drop("fold", "held_out", "artefact").to_dicts(),
        "data": data.agg(programs=pl.col("program").n_unique(), loops=pl.len()).sort("role").collect().to_dicts(),
        **origin.collect().row(0, named=True),
        "held_out": {
            "machine": validations["machine"].unique().sort().to_list(),
            "real_programs": found["geomean"] and rounded(found["geomean"]),
            "breakdown": [rounded(row) for row in found["breakdown"]],
            **({"kernels": [rounded(row) for row in found["kernels"]]} if backend is GRAAL else branches),
            "programs": [rounded(row) for row in validations.select(figures).to_dicts()],
        },
    }


def rounded(row: dict[str, Any]) -> dict[str, Any]:
    return {name: round(value, 4) if isinstance(value, float) else value for name, value in row.items()}
