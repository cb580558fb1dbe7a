"""Stages 8 and 9: the models' C, and the plugins built from it."""

import functools
import json
from pathlib import Path
from typing import Any

import polars as pl

from compilers.export import check_equal, probe_rows, to_c
from compilers.llvm.policy import POLICY_FILE
from compilers.llvm.policy_code import model_symbol
from compilers.llvm.policy_file import PolicyModel, write_policy
from compilers.machine import machine
from corpus.errors import ProgramError
from learning import models
from learning.heuristics import BRANCH, HEURISTICS
from resources.lab import Lab
from resources.steps.model_files import model_folder, probed_rows
from warehouse.files import code_of, key_of


def export_models(lab: Lab) -> pl.DataFrame:
    """Write each chosen model as C, and compare the compiled C with the library that trained it."""
    store = lab.store
    exporter = code_of("compilers/export"), lab.llvm.toolchain.identity, machine()
    key = key_of(_current(lab, "models"), exporter)

    def export(row: dict[str, Any]) -> dict[str, Any]:
        trained, symbol = store.artefacts.path("models", row["artefact"]), model_symbol(row["heuristic"], row["part"])

        def write(folder: Path) -> None:
            model = models.load(model_folder(trained, row))
            portable = model.portable()
            source, probes = to_c(portable, symbol), probe_rows(portable, probed_rows(trained, row["heuristic"]), 0)
            with lab.timer.cores.all():
                equality = check_equal(
                    source, symbol, portable, probes, model.predict(probes), lab.llvm.toolchain.clang
                )
            (folder / "model.c").write_text(source)
            (folder / "portable.json").write_text(json.dumps(portable))
            result = {"probes": equality.rows, "mismatches": equality.mismatches, "c_bytes": len(source)}
            (folder / "check.json").write_text(json.dumps(result | {"largest_difference": equality.largest_difference}))

        folder = store.artefacts.ensure("exports", key_of(exporter, model_folder(Path(trained.name), row)), write)
        return row | dict(json.loads((folder / "check.json").read_text())) | {"artefact": folder.name}

    exported = [export(row) for row in store.tables.read("models").filter("chosen").drop("held_out").to_dicts()]
    return lab.refresh_whole("exports", key, lambda: pl.DataFrame(exported))


def build_plugins(lab: Lab) -> pl.DataFrame:
    """One policy and one plugin for each fold. A fold that had no data gets a policy that always abstains."""
    store, exports = lab.store, lab.store.tables.read("exports")
    if exports["mismatches"].sum():
        raise ProgramError("the exported C differs from its model, so no plugin is built. See exported_models' check.")
    folds = json.loads((store.artefacts.path("models", _current(lab, "models")) / "folds.json").read_text())

    def parts_of(heuristic: str, fold: int) -> dict[str, Any]:
        return {
            part: json.loads((store.artefacts.path("exports", artefact) / "portable.json").read_text())
            for part, artefact in exports.filter(fold=fold, heuristic=heuristic)["part", "artefact"].rows()
        }

    def write(fold: int, folder: Path) -> None:
        chosen = []
        for heuristic in HEURISTICS:
            if parts := parts_of(heuristic.name, fold):
                rule = heuristic.threshold, parts, heuristic.adds_first_score, heuristic.price_of_byte
                chosen.append(PolicyModel(heuristic.name, heuristic.actions, *rule))
        if "chance" in (parts := parts_of(BRANCH.name, fold)):
            chosen.append(PolicyModel(BRANCH.name, [], 0.0, parts, rule=vars(BRANCH.rule)))
        write_policy(folder / POLICY_FILE, chosen)

    rows = []
    for fold, held_out in folds:
        key = key_of(_current(lab, "exports"), fold, BRANCH.rule)
        policy = store.artefacts.ensure("policies", key, functools.partial(write, fold)) / POLICY_FILE
        plugin = lab.llvm.policy_plugin(policy)
        rows.append({"fold": fold, "held_out": held_out, "policy": str(policy), "plugin": str(plugin)})
    table = pl.DataFrame(rows, schema_overrides={"held_out": pl.List(pl.String)})
    return lab.refresh_whole("plugins", key_of(rows), lambda: table)


def _current(lab: Lab, table: str) -> str:
    if key := lab.store.tables.key(table):
        return key
    raise ProgramError(f"there are no {table} yet. Materialise that stage first.")
