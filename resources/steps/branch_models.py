"""Trains the branch model on the counts."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from compilers.llvm.features import branch_features
from learning.branches.labels import arrange
from learning.branches.training import cross_validate, held_out_quality
from learning.heuristics import BRANCH
from learning.training import FINAL, Training
from resources import progress
from resources.lab import Lab
from resources.programs import catalogue
from resources.steps.model_files import save_model, save_probed_rows, save_rows
from warehouse.files import code_of, key_of
from warehouse.tables import declared_tables


def train_branch_models(lab: Lab, names: Sequence[str], folds: dict[int, list[str]], training: Training) -> Path:
    """The artefact that holds the models, and their rows of `models`, `branch_quality` and `branch_features`."""
    tables = lab.store.tables
    # A program that shares a group with a test set would leak it.
    tested = tables.read("programs", catalogue().entries).filter(role="test")["group"].to_list()
    programs = tables.read("programs", names).filter(~pl.col("group").is_in(tested)).select("program", "role", "group")
    code = code_of("learning/branches", "learning/models", "resources/steps/branch_models.py")
    data_keys = [tables.key("branches", name) for name in programs["program"]]
    key = key_of(data_keys, programs.rows(), list(folds.items()), training.seed, BRANCH.parts, code)
    with progress.stage("training on branches"):
        return lab.store.artefacts.ensure("models", key, lambda folder: _train(lab, programs, folds, training, folder))


def _train(lab: Lab, programs: pl.DataFrame, folds: dict[int, list[str]], training: Training, folder: Path) -> None:
    branches = lab.store.tables.read("branches", programs["program"]).join(programs, on="program")
    data, labels = arrange(branches, list(branch_features())), {"compiler": BRANCH.compiler, "heuristic": BRANCH.name}
    with lab.timer.cores.all():
        trained = cross_validate(data, folds, training.seed)
        quality = held_out_quality(data, folds, trained)
    rows = []
    for entry in trained:
        row = {"part": entry.part, "fold": entry.fold, "held_out": folds[entry.fold], "sites": entry.sites}
        rows.append(save_model(folder, labels | row | {"held_out_speedup": None, "chosen": True}, entry.model))
    save_rows(folder, rows)
    save_probed_rows(folder, BRANCH.name, data.features)
    ranks = [entry.ranks.with_columns(part=pl.lit(entry.part)) for entry in trained if entry.fold == FINAL]
    for table, parts in (("branch_quality", quality), ("branch_features", ranks)):
        whole = pl.concat(parts) if parts else declared_tables()[table]
        whole.with_columns(**{k: pl.lit(v) for k, v in labels.items()}).write_parquet(folder / f"{table}.parquet")
