"""Cross-validates models with whole programs and kernel families held out, beside their baselines."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from learning import mloop, worth
from learning.evaluation import always, choose, evaluate, measured_best
from learning.heuristics import UNROLL, Heuristic
from learning.labels import Floats, Labelling, Measured, examples
from learning.models import OVERFIT, Examples, Fitted, Kind, Settings, fit

# The fold that holds nothing out. It is the one that ships, and the one for programs that no fold has seen.
FINAL = -1


@dataclass(frozen=True)
class Training:
    kinds: tuple[Kind, ...] = ("trees",)
    folds: int = 5
    seed: int = 0
    labelling: Labelling = Labelling()  # noqa: RUF009
    settings: Settings = Settings()  # noqa: RUF009


@dataclass(frozen=True)
class CrossValidated:
    """`models` lacks a fold that had nothing to learn from. `scores` come from models that never saw the site."""

    models: dict[int, Fitted]
    scores: Floats


def assign_folds(programs: pl.DataFrame, training: Training) -> dict[int, list[str]]:
    """The groups that each fold holds out. Real programs and kernel families are both spread evenly."""
    folds: dict[int, list[str]] = {FINAL: []}
    placed: set[str] = set()
    for role in ("train", "synthetic", "counted"):
        groups = sorted(set(programs.filter(role=role)["group"]) - placed)
        random.Random(training.seed).shuffle(groups)
        for index, group in enumerate(groups):
            folds.setdefault(index % training.folds, []).append(group)
        placed.update(groups)
    return {fold: sorted(groups) for fold, groups in folds.items()}


def cross_validate(
    data: Measured,
    folds: dict[int, list[str]],
    kind: Kind,
    training: Training,
    label: Callable[[Measured], Examples],
    outputs: int,
) -> CrossValidated:
    groups = data.sites["group"]
    # A program that shares a group with a test set would leak it.
    learnable = ~groups.is_in(groups.filter(data.has_role("test")).implode()).to_numpy()
    models, scores = {}, np.full((len(data), outputs), np.nan, dtype=np.float32)
    for fold, held_out in folds.items():
        unseen = groups.is_in(held_out).to_numpy()
        if (learnable & ~unseen).any():
            taught = label(data.where(learnable & ~unseen))
            models[fold] = fit(kind, taught, training.seed, training.settings)
            scored = ~learnable if fold == FINAL else unseen
            scores[scored] = models[fold].predict(data.features[scored, : len(taught.feature_names)])
    return CrossValidated(models, scores)


def train(
    heuristic: Heuristic, data: Measured, folds: dict[int, list[str]], kind: Kind, training: Training
) -> CrossValidated:
    def label(part: Measured) -> Examples:
        return examples(heuristic, part, training.labelling)

    return cross_validate(data, folds, kind, training, label, len(heuristic.actions))


def train_companions(
    heuristic: Heuristic, data: Measured, real_loops: pl.DataFrame, folds: dict[int, list[str]], training: Training
) -> dict[worth.Part, CrossValidated]:
    """The models beside a regressor: whether a loop is hot, and how much code each action adds."""
    if heuristic.task != "regression" or heuristic.profiled:
        return {}

    def trees(settings: Settings, label: Callable[[Measured], Examples], outputs: int) -> CrossValidated:
        return cross_validate(data, folds, "trees", replace(training, settings=settings), label, outputs)

    return {
        "hot": trees(worth.HOT_SETTINGS, partial(worth.hot_examples, real_loops), 1),
        "bytes": trees(worth.BYTES_SETTINGS, partial(worth.bytes_examples, heuristic), len(heuristic.actions)),
    }


def evaluate_parts(heuristic: Heuristic, data: Measured, parts: Mapping[worth.Part, CrossValidated]) -> pl.DataFrame:
    scores = worth.scores(heuristic, {name: part.scores for name, part in parts.items()})
    return evaluate(choose(scores, data, heuristic.threshold), data)


def baselines(
    heuristic: Heuristic, data: Measured, folds: dict[int, list[str]], training: Training
) -> dict[str, pl.DataFrame]:
    """What a model is shown beside. The compiler's own choice is 1 by definition."""
    results = {f"always {name}": evaluate(always(column, data), data) for column, name in enumerate(heuristic.actions)}
    results["measured best"] = measured_best(data)
    real = data.where(~data.has_role("synthetic"))
    results["overfitted"] = evaluate(choose(_overfitted(heuristic, real, training), real, 0), real)
    if heuristic is UNROLL:
        scores = np.full(data.gain.shape, np.nan, dtype=np.float32)
        scores[:, mloop.COLUMNS] = cross_validate(
            data, folds, "trees", training, mloop.examples, len(mloop.COLUMNS)
        ).scores
        results["mLOOP labels"] = evaluate(choose(scores, data, -np.inf), data)
    return results


def _overfitted(heuristic: Heuristic, data: Measured, training: Training) -> Floats:
    """Paper 000's bound: a model for each program that has learned that program by heart."""
    scores = np.zeros(data.gain.shape, dtype=np.float32)
    programs: Sequence[str] = data.sites["program"].unique().to_list()
    for program in programs:
        rows = (data.sites["program"] == program).to_numpy()
        taught = examples(heuristic, data.where(rows), training.labelling)
        scores[rows] = fit("trees", taught, training.seed, OVERFIT).predict(taught.features)
    return worth.scores(heuristic, {"gain": scores})
