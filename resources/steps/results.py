"""The end of the chain: what a run found, the model's card, its promotion, and the report."""

import json
import shutil
import uuid
from pathlib import Path
from typing import Any

import polars as pl

from compilers.errors import ToolchainError
from compilers.llvm.policy import CARD_FILE, FORMAT, POLICY_FILE
from learning.forking import DEFAULT
from learning.promotion import objection
from learning.training import FINAL
from learning.validation import CONTROL, overall
from resources import locations, policies
from resources.lab import Lab
from resources.programs import catalogue
from resources.steps.models import usable_programs
from resources.steps.validation import HELD_OUT, VALIDATIONS, held_out_policies, validation_runs
from warehouse.files import code_of, key_of, replacing


def validated_programs(lab: Lab) -> list[str]:
    """Those whose validation is of the current models. An older one says nothing about these."""
    real = lab.store.tables.read("programs", usable_programs(lab)).filter(pl.col("role") != "synthetic")["program"]
    passed = [name for name in real if not lab.failure(name, before="validations")]
    return lab.current(passed, [VALIDATIONS, validation_runs(held_out_policies)])


def summary(lab: Lab) -> dict[str, Any]:
    """Each program's speedup, the geomean of the real programs, and the failures."""
    tables, names = lab.store.tables, validated_programs(lab)
    roles = tables.read("programs", names).select("program", "role")
    real = roles.filter(role="train")["program"].to_list()
    runs = tables.read("validation_runs", real).filter(policy=HELD_OUT)
    held_out = tables.read("validations", real).filter(policy=HELD_OUT)
    geomean = None
    if (gain := overall(runs)) and (control := overall(runs, CONTROL)):
        costs = held_out.select(pl.col("code_size", "compile_time").log().mean().exp()).row(0, named=True)
        geomean = vars(gain) | costs | {"control": control.speedup, "programs": len(held_out)}
    return {
        "programs": tables.read("validations", names).join(roles, on="program", maintain_order="left").to_dicts(),
        "geomean": geomean,
        "failures": tables.read("failures", catalogue().entries).to_dicts(),
    }


def promote(lab: Lab, job: str) -> dict[str, Any]:
    """Make the final model the latest, and also the promoted one if it is surely better. Says which."""
    store, found = lab.store, summary(lab)
    policy = Path(store.tables.read("plugins").filter(fold=FINAL)["policy"].item())
    names = validated_programs(lab)
    validations = store.tables.read("validations", names).filter(policy=HELD_OUT)
    reason = objection(validations, found["geomean"], _champion(policy))
    if unbuilt := [row["program"] for row in found["failures"] if row["stage"] == "validation_runs"]:
        reason = f"the validation of {', '.join(unbuilt)} failed"
    card = _card(lab, found, job)

    def write(folder: Path) -> None:
        shutil.copyfile(policy, folder / POLICY_FILE)
        (folder / CARD_FILE).write_text(json.dumps(card, indent=1) + "\n")

    folder = store.artefacts.ensure("releases", key_of(policy.parent.name, card), write)
    for name in ("latest",) if reason else ("latest", "promoted"):
        _point(locations.model(name), folder)
    return {"promoted": reason is None, "reason": reason, "folder": str(folder)}


def _champion(challenger: Path) -> dict[str, float] | None:
    """The held-out figures of the policy in use, unless that is the challenger itself."""
    try:
        _, folder = policies.policy_folder()
    except ToolchainError:
        return None
    if (folder / POLICY_FILE).read_bytes() == challenger.read_bytes():
        return None
    return dict(policies.card(folder)["held_out"]["real_programs"] or {}) or None


def _card(lab: Lab, found: dict[str, Any], job: str) -> dict[str, Any]:
    tables, names = lab.store.tables, usable_programs(lab)
    kept = tables.scan("filtered_observations", names).filter(pl.col("dropped").is_null(), action=DEFAULT)
    data = kept.join(tables.scan("programs", names), on="program").group_by("role")
    origin = tables.scan("raw_observations", names).select(pl.col("toolchain", "machine").unique().sort().implode())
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
        "models": tables.read("models").filter(fold=FINAL).drop("fold", "held_out", "artefact").to_dicts(),
        "data": data.agg(programs=pl.col("program").n_unique(), loops=pl.len()).sort("role").collect().to_dicts(),
        **origin.collect().row(0, named=True),
        "held_out": {
            "real_programs": found["geomean"] and _rounded(found["geomean"]),
            "programs": [_rounded({name: row[name] for name in figures}) for row in found["programs"]],
        },
    }


def _rounded(row: dict[str, Any]) -> dict[str, Any]:
    return {name: round(value, 4) if isinstance(value, float) else value for name, value in row.items()}


def _point(link: Path, folder: Path) -> None:
    link.parent.mkdir(exist_ok=True)
    draft = link.with_name(f".draft-{uuid.uuid4().hex}")
    draft.symlink_to(Path("..", folder.relative_to(link.parents[1])))
    draft.replace(link)


def write_report(lab: Lab) -> Path:
    store, names, found = lab.store, usable_programs(lab), summary(lab)
    keys = [store.tables.key("filtered_observations", name) for name in names]

    def write(folder: Path) -> None:
        from reports.pages import run_report

        (folder / "report.html").write_text(run_report(store.tables, names, found))

    key = key_of(keys, found, store.tables.key("models"), code_of("reports", "learning"))
    target = store.home / "reports" / "report.html"
    with replacing(target) as draft:
        shutil.copyfile(store.artefacts.ensure("reports", key, write) / "report.html", draft)
    return target
