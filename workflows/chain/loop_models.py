"""Trains the loop heuristics' models on the forks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from learning.evaluation import held_out_speedup
from learning.heuristics import Heuristic
from learning.labels import Measured, arrange
from learning.training import Training, assign_folds, baselines, evaluate_parts, train, train_companions
from workflows.chain.model_files import save_model, save_probed_rows, save_rows
from workflows.chain.training_tables import TrainingTables

_MIN_OPTIONAL_SPEEDUP = 1.002
# It bounds the time and the memory of training. The whole corpus has about half as many.
_MOST_SITES = 40_000
_SITE = ["program", "site"]


def measured(tables: TrainingTables, heuristic: Heuristic) -> Measured:
    chosen = _taught_sites(tables)
    sites = (
        tables.loops.join(chosen, on=_SITE, how="semi")
        .select(*_SITE, "features", "actions")
        .join(tables.programs.select("program", "role", "group", "program_seconds"), on="program")
        # Whether a real program is also validated makes no difference to its loops.
        .with_columns(pl.col("role").replace("counted", "train"))
    )
    forks = tables.forks.join(chosen, on=_SITE, how="semi").collect(engine="streaming")
    # Sums of floats depend on their order, and the same tables must give the same model.
    return arrange(
        heuristic, forks.sort(*_SITE, "scope", "action"), sites.collect(engine="streaming"), tables.names("loop")
    )


def real_loops(tables: TrainingTables) -> pl.DataFrame:
    """Every loop of the real programs, and whether it was hot enough to be forked."""
    programs = tables.programs.filter(role="train").select("program", "group")
    return tables.loops.select(*_SITE, "features", "hot").join(programs, on="program").sort(_SITE).collect()


def train_loop_models(
    tables: TrainingTables, heuristics: Sequence[Heuristic], training: Training, folder: Path
) -> None:
    """Leaves the models in the folder, with their rows of `models` and `evaluations`."""
    folds, loops = assign_folds(tables.programs.filter("forked").collect(), training), real_loops(tables)
    rows, evaluations = [], []
    for heuristic in heuristics:
        data, labels = measured(tables, heuristic), {"compiler": heuristic.compiler, "heuristic": heuristic.name}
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


def _taught_sites(tables: TrainingTables) -> pl.LazyFrame:
    """All that were measured, or else so many of them, with those of real programs first. A site's id is a hash."""
    roles = tables.programs.select("program", generated=pl.col("role") == "synthetic")
    sites = tables.loops.filter("measured").select(_SITE).join(roles, on="program")
    return sites.sort("generated", "site", "program").head(_MOST_SITES).collect().lazy()
