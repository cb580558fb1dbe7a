"""Stages 8 and 9: the models as C or Java, and the plugins built from it."""

import functools
import json
from pathlib import Path
from typing import Any

import polars as pl

from compilers.export import Equality, check_equal, check_equal_in_java, probe_rows, to_c, to_java
from compilers.graal.policy import model_class
from compilers.llvm.policy_code import model_symbol
from compilers.policy_file import POLICY_FILE, PolicyModel, write_policy
from corpus.errors import ProgramError
from learning import models
from learning.heuristics import BRANCH
from learning.labels import Floats
from resources.backends import GRAAL, Backend
from resources.lab import Lab
from resources.steps.model_files import model_folder, probed_rows
from timing.machine import machine
from warehouse.files import code_of, key_of


def _as_code(lab: Lab, row: dict[str, Any], model: models.Fitted, real: Floats, folder: Path) -> tuple[int, Equality]:
    portable = model.portable()
    probes = probe_rows(portable, real, 0)
    checked = portable, probes, model.predict(probes)
    if row["compiler"] == GRAAL.name:
        symbol = model_class(row["heuristic"], row["part"])
        size = (folder / f"{symbol}.java").write_text(source := to_java(portable, symbol))
        return size, check_equal_in_java(source, symbol, *checked, lab.graal.toolchain.home)
    symbol = model_symbol(row["heuristic"], row["part"])
    size = (folder / "model.c").write_text(source := to_c(portable, symbol))
    return size, check_equal(source, symbol, *checked, lab.llvm.toolchain.clang)


def export_models(lab: Lab, backend: Backend) -> pl.DataFrame:
    """Write each chosen model as code, compile it, and compare it with the library that trained it."""
    store = lab.store
    exporter = code_of("compilers/export"), (lab.graal if backend is GRAAL else lab.llvm).toolchain.identity, machine()
    key = key_of(_current(lab, backend, "models"), exporter)

    def export(row: dict[str, Any]) -> dict[str, Any]:
        trained = store.artefacts.path("models", row["artefact"])

        def write(folder: Path) -> None:
            model = models.load(model_folder(trained, row))
            with lab.timer.cores.all():
                size, equality = _as_code(lab, row, model, probed_rows(trained, row["heuristic"]), folder)
            (folder / "portable.json").write_text(json.dumps(model.portable()))
            result = {"probes": equality.rows, "mismatches": equality.mismatches, "c_bytes": size}
            (folder / "check.json").write_text(json.dumps(result | {"largest_difference": equality.largest_difference}))

        folder = store.artefacts.ensure("exports", key_of(exporter, model_folder(Path(trained.name), row)), write)
        return row | dict(json.loads((folder / "check.json").read_text())) | {"artefact": folder.name}

    exported = [export(row) for row in lab.read_whole("models", backend).filter("chosen").drop("held_out").to_dicts()]
    return lab.refresh_whole("exports", backend, key, lambda: pl.DataFrame(exported))


def build_plugins(lab: Lab, backend: Backend) -> pl.DataFrame:
    """One policy and one plugin for each fold. A fold that had no data gets a policy that always abstains."""
    store, exports = lab.store, lab.read_whole("exports", backend)
    if exports["mismatches"].sum():
        raise ProgramError(
            "the exported code differs from its model, so no plugin is built. See exported_models' check."
        )
    folds = json.loads((store.artefacts.path("models", _current(lab, backend, "models")) / "folds.json").read_text())

    def parts_of(heuristic: str, fold: int) -> dict[str, Any]:
        return {
            part: json.loads((store.artefacts.path("exports", artefact) / "portable.json").read_text())
            for part, artefact in exports.filter(fold=fold, heuristic=heuristic)["part", "artefact"].rows()
        }

    def write(fold: int, folder: Path) -> None:
        chosen = []
        for heuristic in backend.heuristics:
            if parts := parts_of(heuristic.name, fold):
                rule = heuristic.threshold, parts, heuristic.adds_first_score, heuristic.price_of_byte
                chosen.append(PolicyModel(heuristic.name, heuristic.actions, *rule))
        if "chance" in (parts := parts_of(BRANCH.name, fold)):
            chosen.append(PolicyModel(BRANCH.name, [], 0.0, parts, rule=vars(BRANCH.rule)))
        write_policy(folder / POLICY_FILE, chosen, backend.name)

    rows = []
    for fold, held_out in folds:
        key = key_of(_current(lab, backend, "exports"), fold, BRANCH.rule)
        policy = store.artefacts.ensure("policies", key, functools.partial(write, fold)) / POLICY_FILE
        plugin = lab.graal.plugin(policy) if backend is GRAAL else lab.llvm.policy_plugin(policy)
        rows.append({"fold": fold, "held_out": held_out, "policy": str(policy), "plugin": str(plugin)})
    table = pl.DataFrame(rows, schema_overrides={"held_out": pl.List(pl.String)})
    return lab.refresh_whole("plugins", backend, key_of(rows), lambda: table)


def _current(lab: Lab, backend: Backend, table: str) -> str:
    if key := lab.store.tables.key(table, backend.partition):
        return key
    raise ProgramError(f"there are no {table} yet. Materialise that stage first.")
