"""Trains the branch model on the counts."""

from pathlib import Path

import polars as pl

from learning.branches.labels import Counted, arrange
from learning.branches.training import cross_validate, held_out_quality
from learning.heuristics import BRANCH
from learning.training import FINAL
from warehouse.tables import declared_tables
from workflows.chain.model_files import save_model, save_probed_rows, save_rows
from workflows.chain.training_tables import TrainingTables


def counted(tables: TrainingTables) -> Counted:
    programs = tables.programs.filter("counted").select("program", "role", "group")
    branches = tables.branches.join(programs, on="program").sort("program", "site").collect()
    return arrange(branches, tables.names("branch"))


def train_branch_models(tables: TrainingTables, folds: dict[int, list[str]], seed: int, folder: Path) -> None:
    """Leaves the models in the folder, with their rows of `models`, `branch_quality` and `branch_features`."""
    data, labels = counted(tables), {"compiler": BRANCH.compiler, "heuristic": BRANCH.name}
    trained = cross_validate(data, folds, seed)
    rows = []
    for entry in trained:
        row = {"part": entry.part, "fold": entry.fold, "held_out": folds[entry.fold], "sites": entry.sites}
        rows.append(save_model(folder, labels | row | {"held_out_speedup": None, "chosen": True}, entry.model))
    save_rows(folder, rows)
    save_probed_rows(folder, BRANCH.name, data.features)
    ranks = [entry.ranks.with_columns(part=pl.lit(entry.part)) for entry in trained if entry.fold == FINAL]
    for table, parts in (("branch_quality", held_out_quality(data, folds, trained)), ("branch_features", ranks)):
        whole = pl.concat(parts) if parts else declared_tables()[table]
        whole.with_columns(**{k: pl.lit(v) for k, v in labels.items()}).write_parquet(folder / f"{table}.parquet")
