"""Trains the loop heuristics' models on the forks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from learning.evaluation import held_out_speedup
from learning.heuristics import Heuristic
from learning.labels import Measured, arrange
from learning.training import Training, assign_folds, baselines, evaluate_parts, train, train_companions
from resources import progress
from resources.backends import BACKENDS, Backend
from resources.lab import Lab
from resources.steps.model_files import save_model, save_probed_rows, save_rows
from warehouse.files import code_of, key_of

_LEARNING_CODE = ("models", "labels.py", "mloop.py", "evaluation.py", "training.py", "worth.py")
_MIN_OPTIONAL_SPEEDUP = 1.002
# It bounds the time and the memory of training. The whole corpus has about half as many.
_MOST_SITES = 40_000
_SITE = ["program", "site"]


def measured(lab: Lab, heuristic: Heuristic, names: Sequence[str]) -> Measured:
    tables = lab.store.tables
    seconds = tables.scan("baselines", names).filter(workload="train").select("program", program_seconds="seconds")
    chosen = _taught_sites(lab, names)
    sites = (
        tables.scan("features", names)
        .join(chosen, on=_SITE, how="semi")
        .select("program", "site", "features")
        .join(tables.scan("sites", names).select("program", "site", "actions"), on=["program", "site"])
        .join(tables.scan("programs", names).select("program", "role", "group"), on="program")
        .join(seconds, on="program")
    )
    features = list(BACKENDS[heuristic.compiler].features())
    forks = tables.scan("filtered_observations", names).join(chosen, on=_SITE, how="semi")
    observations = forks.collect(engine="streaming")
    return arrange(heuristic, observations, sites.collect(engine="streaming"), features)


def _taught_sites(lab: Lab, names: Sequence[str]) -> pl.LazyFrame:
    """All that were measured, or else so many of them, with those of real programs first. A site's id is a hash."""
    tables = lab.store.tables
    sites = tables.scan("features", names).filter("measured").select(_SITE)
    roles = tables.scan("programs", names).select("program", generated=pl.col("role") == "synthetic")
    return sites.join(roles, on="program").sort("generated", "site", "program").head(_MOST_SITES).collect().lazy()


def real_loops(lab: Lab, names: Sequence[str]) -> pl.DataFrame:
    """Every loop of the real programs, and whether it was hot enough to be forked."""
    tables = lab.store.tables
    programs = tables.read("programs", names).filter(role="train").select("program", "group")
    real = programs["program"].to_list()
    hot = tables.read("sites", real).select("program", "site", hot=pl.col("skipped").is_null())
    loops = tables.read("features", real).select("program", "site", "features").join(hot, on=["program", "site"])
    return loops.join(programs, on="program").sort("program", "site")


def train_loop_models(lab: Lab, backend: Backend, names: Sequence[str], training: Training) -> Path:
    """The artefact that holds the models, and their rows of `models` and `evaluations`."""
    store = lab.store
    data_keys = [store.tables.key(table, name) for table in ("programs", "features") for name in names]
    code = [f"learning/{name}" for name in (*_LEARNING_CODE, "heuristics/declaration.py")]
    key = key_of(data_keys, training, backend.heuristics, code_of(*code, "resources/steps/loop_models.py"))
    with progress.stage("training on loops"):
        return store.artefacts.ensure("models", key, lambda folder: _train(lab, backend, names, training, folder))


def _train(lab: Lab, backend: Backend, names: Sequence[str], training: Training, folder: Path) -> None:
    folds, loops = assign_folds(lab.store.tables.read("programs", names), training), real_loops(lab, names)
    rows, evaluations = [], []
    for heuristic in backend.heuristics:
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
                row: dict[str, Any] = labels | {"part": part, "fold": fold, "held_out": folds[fold]}
                taught = data.sites.filter(pl.col("role") != "test")
                taught = loops.join(taught, on="group", how="semi") if part == "hot" else taught
                row["sites"] = len(taught.filter(~pl.col("group").is_in(folds[fold])))
                row |= {"held_out_speedup": speedups[policy], "chosen": wanted and policy == best}
                rows.append(save_model(folder, row, model))
        save_probed_rows(folder, heuristic.name, data.features)
        for name, result in results.items():
            evaluations.append(result.with_columns(**{k: pl.lit(v) for k, v in (labels | {"policy": name}).items()}))
    save_rows(folder, rows)
    pl.concat(evaluations, how="vertical_relaxed").write_parquet(folder / "evaluations.parquet")
