"""Models that are trained again from the shipped tables: mLOOP's, and those of the learning curve."""

from functools import partial

import numpy as np
import polars as pl

from compilers.llvm.compiler import COMPILER
from compilers.policy_file import PolicyModel
from forkwise.output import print_table
from learning import mloop
from learning.evaluation import measured_best
from learning.heuristics import UNROLL, Heuristic, loop_heuristics
from learning.labels import Measured, examples
from learning.models import Examples, fit
from learning.training import FINAL, Training, assign_folds, cross_validate, evaluate_parts, train_companions
from workflows.chain import training_tables
from workflows.chain.loop_models import measured, real_loops

_SHARES = (0, 0.03, 0.1, 0.3, 1)
# mLOOP never abstains.
_NO_THRESHOLD = -1e5


def _tables() -> training_tables.TrainingTables:
    return training_tables.from_folder(COMPILER.shipped / "tables")


def mloop_policy() -> PolicyModel:
    data = measured(_tables(), UNROLL)
    model = fit("trees", mloop.examples(data.where(~data.has_role("test"))), 0)
    actions = [UNROLL.actions[column] for column in mloop.COLUMNS]
    return PolicyModel(UNROLL.name, actions, _NO_THRESHOLD, {"gain": model.portable()})


def main() -> None:
    """The speedup of a held-out real loop, by its forks, against the share of real loops that a model learns from."""
    tables, training, rows = _tables(), Training(), []
    folds = assign_folds(tables.programs.filter("forked").collect(), training)
    folds.pop(FINAL)
    for heuristic in (found for found in loop_heuristics(COMPILER.name) if found.task == "regression"):
        data = measured(tables, heuristic)
        companions, row = train_companions(heuristic, data, real_loops(tables), folds, training), []
        for share in _SHARES:
            label = partial(_sampled, heuristic, share, training)
            gains = cross_validate(data, folds, "trees", training, label, len(heuristic.actions))
            row.append(_of_real_loops(evaluate_parts(heuristic, data, {**companions, "gain": gains})))
        rows.append([heuristic.name, int(data.has_role("train").sum()), *row, _of_real_loops(measured_best(data))])
    print_table(["model", "real loops", *(f"with {share:.0%}" for share in _SHARES), "measured best"], rows)


def _sampled(heuristic: Heuristic, share: float, training: Training, data: Measured) -> Examples:
    """A site's id is a hash, so each share is a random sample that holds the smaller ones."""
    place = np.array([int(site[:4], 16) / 2**16 for site in data.sites["site"]])
    return examples(heuristic, data.where(data.has_role("synthetic") | (place < share)), training.labelling)


def _of_real_loops(evaluation: pl.DataFrame) -> float:
    logarithm = (pl.col("loop_speedup").log() * pl.col("sites")).sum() / pl.col("sites").sum()
    return float(evaluation.filter(role="train").select(logarithm.exp()).item())
