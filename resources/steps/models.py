"""Stages 7 to 9: trained models, their C, and the plugins built from it."""

import functools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from compilers.export import check_equal, probe_rows, to_c
from compilers.llvm.features import loop_features
from compilers.llvm.policy import POLICY_FILE, PolicyModel, model_symbol, write_policy
from compilers.machine import machine
from corpus.errors import ProgramError
from learning import models
from learning.evaluation import held_out_speedup
from learning.heuristics import HEURISTICS, Heuristic
from learning.labels import Measured, arrange
from learning.training import Training, assign_folds, baselines, evaluate_parts, train, train_companions
from resources import progress
from resources.lab import Lab
from resources.programs import catalogue
from resources.steps.builds import BASELINES, FORKS, SITES
from resources.steps.observations import FEATURES, RAW_OBSERVATIONS
from warehouse.files import code_of, key_of

_LEARNING_CODE = ("heuristics", "models", "labels.py", "mloop.py", "evaluation.py", "training.py", "worth.py")
_MIN_OPTIONAL_SPEEDUP = 1.002
_PROBED_SITES = 2000
_MAIN_FEATURES = 6
_MODEL_FOLDER = "{heuristic}-{part}-{kind}-{fold}"


def usable_programs(lab: Lab) -> list[str]:
    """The corpus's programs that reached the features, in whichever job, with today's sources, compiler and machine."""
    names = [name for name in catalogue().entries if not lab.failure(name, before="validation_runs")]
    return lab.current(names, [FEATURES, RAW_OBSERVATIONS, FORKS, SITES, BASELINES])


def measured(lab: Lab, heuristic: Heuristic, names: Sequence[str]) -> Measured:
    tables = lab.store.tables
    seconds = tables.scan("baselines", names).filter(workload="train").select("program", program_seconds="seconds")
    sites = (
        tables.scan("features", names)
        .filter("measured")
        .select("program", "site", "features")
        .join(tables.scan("sites", names).select("program", "site", "actions"), on=["program", "site"])
        .join(tables.scan("programs", names).select("program", "role", "group"), on="program")
        .join(seconds, on="program")
    )
    return arrange(heuristic, tables.read("filtered_observations", names), sites.collect(), list(loop_features()))


def real_loops(lab: Lab, names: Sequence[str]) -> pl.DataFrame:
    """Every loop of the real programs, and whether it was hot enough to be forked."""
    tables = lab.store.tables
    programs = tables.read("programs", names).filter(role="train").select("program", "group")
    real = programs["program"].to_list()
    hot = tables.read("sites", real).select("program", "site", hot=pl.col("skipped").is_null())
    loops = tables.read("features", real).select("program", "site", "features").join(hot, on=["program", "site"])
    return loops.join(programs, on="program").sort("program", "site")


def train_models(lab: Lab, training: Training) -> pl.DataFrame:
    """Fill `models` and `evaluations`."""
    store, names = lab.store, usable_programs(lab)
    if not names:
        causes = "\n".join(store.tables.read("failures", catalogue().entries)["cause"])
        raise ProgramError(f"no program reached the features, so there is nothing to learn from.\n{causes}".strip())
    data_keys = [store.tables.key(table, name) for table in ("programs", "features") for name in names]
    key = key_of(
        data_keys, training, code_of(*(f"learning/{name}" for name in _LEARNING_CODE), "resources/steps/models.py")
    )
    with progress.stage("training"):
        folder = store.artefacts.ensure("models", key, lambda folder: _train(lab, names, training, folder))
    lab.refresh_whole("evaluations", key, lambda: pl.read_parquet(folder / "evaluations.parquet", glob=False))
    return lab.refresh_whole("models", key, lambda: pl.read_parquet(folder / "models.parquet", glob=False))


def _train(lab: Lab, names: Sequence[str], training: Training, folder: Path) -> None:
    folds, loops = assign_folds(lab.store.tables.read("programs", names), training), real_loops(lab, names)
    rows, evaluations = [], []
    for heuristic in HEURISTICS:
        data, labels = measured(lab, heuristic, names), {"compiler": heuristic.compiler, "heuristic": heuristic.name}
        with lab.timer.cores.all():
            gains = {kind: train(heuristic, data, folds, kind, training) for kind in training.kinds}
            companions = train_companions(heuristic, data, loops, folds, training)
            results = baselines(heuristic, data, folds, training)
        results |= {kind: evaluate_parts(heuristic, data, {**companions, "gain": gains[kind]}) for kind in gains}
        speedups = {kind: held_out_speedup(results[kind]) for kind in gains}
        best = max(speedups, key=speedups.__getitem__)
        wanted = not heuristic.optional or speedups[best] > _MIN_OPTIONAL_SPEEDUP
        # A companion has no speedup of its own, so it shows that of the policy that it is part of.
        trained = [("gain", kind, gains[kind]) for kind in gains] + [(p, best, c) for p, c in companions.items()]
        for part, policy, validated in trained:
            for fold, model in validated.models.items():
                row: dict[str, Any] = labels | {"part": part, "kind": model.kind, "fold": fold, "held_out": folds[fold]}
                model.save(folder / _MODEL_FOLDER.format(**row))
                taught = data.sites.filter(pl.col("role") != "test")
                taught = loops.join(taught, on="group", how="semi") if part == "hot" else taught
                row["sites"] = len(taught.filter(~pl.col("group").is_in(folds[fold])))
                row |= {"held_out_speedup": speedups[policy], "chosen": wanted and policy == best}
                influence = model.importances()
                row["main_features"] = ", ".join(sorted(influence, key=lambda name: -influence[name])[:_MAIN_FEATURES])
                rows.append(row | {"artefact": folder.name})
        np.save(folder / f"{heuristic.name}-features.npy", data.features[:: len(data) // _PROBED_SITES + 1])
        for name, result in results.items():
            evaluations.append(result.with_columns(**{k: pl.lit(v) for k, v in (labels | {"policy": name}).items()}))
    (folder / "folds.json").write_text(json.dumps(list(folds.items())))
    pl.DataFrame(rows, schema_overrides={"held_out": pl.List(pl.String)}).write_parquet(folder / "models.parquet")
    pl.concat(evaluations, how="vertical_relaxed").write_parquet(folder / "evaluations.parquet")


def export_models(lab: Lab) -> pl.DataFrame:
    """Write each chosen model as C, and compare the compiled C with the library that trained it."""
    store = lab.store
    key = key_of(_current(lab, "models"), code_of("compilers/export"), lab.llvm.toolchain.identity, machine())

    def export(row: dict[str, Any]) -> dict[str, Any]:
        trained, symbol = store.artefacts.path("models", row["artefact"]), model_symbol(row["heuristic"], row["part"])

        def write(folder: Path) -> None:
            model = models.load(trained / _MODEL_FOLDER.format(**row))
            portable = model.portable()
            source, probes = (
                to_c(portable, symbol),
                probe_rows(portable, np.load(trained / f"{row['heuristic']}-features.npy"), 0),
            )
            with lab.timer.cores.all():
                equality = check_equal(
                    source, symbol, portable, probes, model.predict(probes), lab.llvm.toolchain.clang
                )
            (folder / "model.c").write_text(source)
            (folder / "portable.json").write_text(json.dumps(portable))
            result = {"probes": equality.rows, "mismatches": equality.mismatches, "c_bytes": len(source)}
            (folder / "check.json").write_text(json.dumps(result | {"largest_difference": equality.largest_difference}))

        folder = store.artefacts.ensure("exports", key_of(key, row["heuristic"], row["part"], row["fold"]), write)
        return row | dict(json.loads((folder / "check.json").read_text())) | {"artefact": folder.name}

    exported = [export(row) for row in store.tables.read("models").filter("chosen").drop("held_out").to_dicts()]
    return lab.refresh_whole("exports", key, lambda: pl.DataFrame(exported))


def build_plugins(lab: Lab) -> pl.DataFrame:
    """One policy and one plugin for each fold. A fold that had no data gets a policy that always abstains."""
    store, exports = lab.store, lab.store.tables.read("exports")
    if exports["mismatches"].sum():
        raise ProgramError("the exported C differs from its model, so no plugin is built. See exported_models' check.")
    folds = json.loads((store.artefacts.path("models", _current(lab, "models")) / "folds.json").read_text())

    def write(fold: int, folder: Path) -> None:
        chosen = []
        for heuristic in HEURISTICS:
            parts = {
                part: json.loads((store.artefacts.path("exports", artefact) / "portable.json").read_text())
                for part, artefact in exports.filter(fold=fold, heuristic=heuristic.name)["part", "artefact"].rows()
            }
            if parts:
                rule = heuristic.threshold, parts, heuristic.adds_first_score, heuristic.price_of_byte
                chosen.append(PolicyModel(heuristic.name, heuristic.actions, *rule))
        write_policy(folder / POLICY_FILE, chosen)

    rows = []
    for fold, held_out in folds:
        key = key_of(_current(lab, "exports"), fold)
        policy = store.artefacts.ensure("policies", key, functools.partial(write, fold)) / POLICY_FILE
        plugin = lab.llvm.policy_plugin(policy)
        rows.append({"fold": fold, "held_out": held_out, "policy": str(policy), "plugin": str(plugin)})
    table = pl.DataFrame(rows, schema_overrides={"held_out": pl.List(pl.String)})
    return lab.refresh_whole("plugins", key_of(rows), lambda: table)


def _current(lab: Lab, table: str) -> str:
    if key := lab.store.tables.key(table):
        return key
    raise ProgramError(f"there are no {table} yet. Materialise that stage first.")
