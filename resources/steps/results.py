"""The end of the chain: what a run found, the model's card, its promotion, and the report."""

import itertools
import json
import shutil
import uuid
from pathlib import Path
from typing import Any

import polars as pl

from compilers.policy_file import CARD_FILE, FORMAT, POLICY_FILE
from learning.branches.quality import accuracy, calibration_error
from learning.forking import DEFAULT
from learning.heuristics import BRANCH
from learning.promotion import branch_objection, objection
from learning.training import FINAL
from learning.validation import HELD_OUT, WITHOUT_BRANCH, geomeans, over
from resources import locations, policies
from resources.backends import GRAAL, Backend
from resources.lab import Lab
from resources.programs import catalogue
from resources.steps.candidates import broken_down, held_out
from resources.steps.models import usable_programs
from resources.steps.validation import VALIDATIONS, validation_runs
from warehouse.files import code_of, key_of, replacing


def validated_programs(lab: Lab, backend: Backend) -> list[str]:
    """Those whose validation is of the current models. An older one says nothing about these."""
    known, artefacts = catalogue(), lab.store.artefacts
    real = [name for name in usable_programs(lab, backend) if known.load(name, artefacts).validated]
    passed = [name for name in real if not lab.failure(name, before="validations")]
    either = (lab.current(passed, [VALIDATIONS, validation_runs(timed)]) for timed in (held_out, broken_down))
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
        added, judged = over(runs, HELD_OUT, WITHOUT_BRANCH), validations.filter((pl.col("policy") == HELD_OUT) | wrong)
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
        "branch_adds": added and vars(added),
        "failures": tables.read("failures", catalogue().of(backend.name)).to_dicts(),
    }


def promote(lab: Lab, backend: Backend, job: str) -> dict[str, Any]:
    """Make the final model the latest, and also the promoted one if it is surely better. Says which."""
    store, found = lab.store, summary(lab, backend)
    policy = Path(lab.read_whole("plugins", backend).filter(fold=FINAL)["policy"].item())
    names = validated_programs(lab, backend)
    validations = store.tables.read("validations", names).filter(policy=found["policy"])
    reason = objection(validations, found["geomean"], _champion(backend, policy))
    if unbuilt := [row["program"] for row in found["failures"] if row["stage"] == "validation_runs"]:
        reason = f"the validation of {', '.join(unbuilt)} failed"
    card = _card(lab, backend, found, job)

    def write(folder: Path) -> None:
        shutil.copyfile(policy, folder / POLICY_FILE)
        (folder / CARD_FILE).write_text(json.dumps(card, indent=1) + "\n")

    folder = store.artefacts.ensure("releases", key_of(policy.parent.name, card), write)
    for name in ("latest",) if reason else ("latest", "promoted"):
        point(locations.model(name, backend.name), folder)
    return {"promoted": reason is None, "reason": reason, "folder": str(folder)}


def _champion(backend: Backend, challenger: Path) -> dict[str, float] | None:
    """The held-out figures of the policy in use, unless that is the challenger itself."""
    _, folder = policies.policy_folder(backend.name)
    if not (folder / POLICY_FILE).exists() or (folder / POLICY_FILE).read_bytes() == challenger.read_bytes():
        return None
    return dict(policies.card(folder)["held_out"]["real_programs"] or {}) or None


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


def point(link: Path, folder: Path) -> None:
    link.parent.mkdir(exist_ok=True)
    draft = link.with_name(f".draft-{uuid.uuid4().hex}")
    draft.symlink_to(Path("..", folder.relative_to(link.parents[1])))
    draft.replace(link)


def write_report(lab: Lab, backend: Backend) -> Path:
    store, names, found = lab.store, usable_programs(lab, backend), summary(lab, backend)
    keys = [store.tables.key("filtered_observations", name) for name in names]

    def write(folder: Path) -> None:
        from reports.pages import run_report

        (folder / "report.html").write_text(
            run_report(store.tables, backend.partition, names, found | {"label": backend.label})
        )

    key = key_of(keys, found, store.tables.key("models", backend.partition), code_of("reports", "learning"))
    target = store.home / "reports" / locations.report(backend.name).name
    with replacing(target) as draft:
        shutil.copyfile(store.artefacts.ensure("reports", key, write) / "report.html", draft)
    return target
