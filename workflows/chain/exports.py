"""The models as code, and the plugins that are built from it."""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from compilers.export import probe_rows
from compilers.interface import Compiler
from compilers.native import shared_cache
from compilers.policy_file import POLICY_FILE, PolicyModel, write_policy
from corpus.errors import ProgramError
from learning import models
from learning.heuristics import BRANCH, loop_heuristics
from reports import progress
from timing.machine import machine
from warehouse.files import code_of, key_of
from warehouse.store import Store
from workflows.chain.model_files import model_folder, probed_rows


def code_version() -> object:
    return code_of("compilers/export")


def export_models(store: Store, compiler: Compiler) -> pl.DataFrame:
    """Writes each chosen model as code, compiles it, and compares it with the library that trained it."""
    exporter = code_version(), compiler.toolchain.identity, machine()
    key = key_of(_current(store, compiler, "models"), exporter)

    def export(row: dict[str, Any]) -> dict[str, Any]:
        trained = store.artefacts.path("models", row["artefact"])

        def write(folder: Path) -> None:
            model = models.load(model_folder(trained, row))
            probes = probe_rows(portable := model.portable(), probed_rows(trained, row["heuristic"]), 0)
            with shared_cache().cores.all():
                expected = model.predict(probes)
                size, equality = compiler.export(row["heuristic"], row["part"], portable, probes, expected, folder)
            (folder / "portable.json").write_text(json.dumps(portable))
            result = {"probes": equality.rows, "mismatches": equality.mismatches, "c_bytes": size}
            (folder / "check.json").write_text(json.dumps(result | {"largest_difference": equality.largest_difference}))

        folder = store.artefacts.ensure("exports", key_of(exporter, model_folder(Path(trained.name), row)), write)
        return row | dict(json.loads((folder / "check.json").read_text())) | {"artefact": folder.name}

    chosen = store.tables.read("models", [compiler.partition]).filter("chosen").drop("held_out")
    with progress.stage("exports"):
        exported = [export(row) for row in chosen.to_dicts()]
    return store.tables.ensure("exports", compiler.partition, key, lambda: pl.DataFrame(exported))


def build_plugins(store: Store, compiler: Compiler) -> pl.DataFrame:
    """One policy and one plugin for each fold. A fold that had no data gets a policy that always abstains."""
    exports = store.tables.read("exports", [compiler.partition])
    if exports["mismatches"].sum():
        raise ProgramError(
            "the exported code differs from its model, so no plugin is built. See exported_models' check."
        )
    folds = json.loads((store.artefacts.path("models", _current(store, compiler, "models")) / "folds.json").read_text())

    def parts_of(fold: int, heuristic: str) -> dict[str, Any]:
        return {
            part: json.loads((store.artefacts.path("exports", artefact) / "portable.json").read_text())
            for part, artefact in exports.filter(fold=fold, heuristic=heuristic)["part", "artefact"].rows()
        }

    def write(fold: int, folder: Path) -> None:
        write_policy(folder / POLICY_FILE, policy_of(compiler.name, functools.partial(parts_of, fold)), compiler.name)

    rows = []
    with progress.stage("plugins", len(folds)) as advance:
        for fold, held_out in folds:
            key = key_of(_current(store, compiler, "exports"), fold, BRANCH.rule)
            policy = store.artefacts.ensure("policies", key, functools.partial(write, fold)) / POLICY_FILE
            plugin = compiler.policy_plugin(policy)
            rows.append({"fold": fold, "held_out": held_out, "policy": str(policy), "plugin": str(plugin)})
            advance()
    table = pl.DataFrame(rows, schema_overrides={"held_out": pl.List(pl.String)})
    return store.tables.ensure("plugins", compiler.partition, key_of(rows), lambda: table)


def policy_of(compiler: str, parts_of: Callable[[str], dict[str, Any]]) -> list[PolicyModel]:
    """`parts_of` gives a heuristic's models in the portable format."""
    chosen = []
    for heuristic in loop_heuristics(compiler):
        if parts := parts_of(heuristic.name):
            rule = heuristic.threshold, parts, heuristic.adds_first_score, heuristic.price_of_byte
            chosen.append(PolicyModel(heuristic.name, heuristic.actions, *rule))
    if "chance" in (parts := parts_of(BRANCH.name)):
        chosen.append(PolicyModel(BRANCH.name, [], 0.0, parts, rule=vars(BRANCH.rule)))
    return chosen


def _current(store: Store, compiler: Compiler, table: str) -> str:
    if key := store.tables.key(table, compiler.partition):
        return key
    raise ProgramError(f"there are no {table} yet. Materialise that stage first.")
