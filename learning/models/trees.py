"""Gradient-boosted trees: one XGBoost booster for each output."""

import json
import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import xgboost

from learning.models.examples import Examples, Floats
from learning.models.fitted import Fitted, Inputs, short_floats
from learning.models.settings import Settings

# XGBoost refuses to train on infinity, and its last bin edge is about twice the largest value.
_LARGEST_FEATURE = 1e37


class Trees(Fitted):
    """An output is its base plus its booster's leaves; one without a booster abstains.

    The bases are kept here and passed as margins, because XGBoost stores a classifier's as a probability,
    from which the exact bits of the margin cannot be had.
    """

    kind = "trees"

    def __init__(self, inputs: Inputs, bases: list[float], boosters: dict[int, xgboost.Booster]) -> None:
        super().__init__(inputs, len(bases))
        self._bases = bases
        self._boosters = boosters

    def _predict(self, kept_features: Floats) -> Floats:
        margins = np.tile(np.array(self._bases, dtype=np.float32), (len(kept_features), 1))
        for output, booster in self._boosters.items():
            base = margins[:, output].copy()
            margins[:, output] = booster.inplace_predict(kept_features, predict_type="margin", base_margin=base)
        return margins

    def _arrays(self) -> dict[str, Any]:
        forests: list[list[dict[str, Any]]] = [[] for _ in self._bases]
        for output, booster in self._boosters.items():
            trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
            forests[output] = [_in_preorder(tree, self.inputs.columns) for tree in trees]
        return {"bases": short_floats(self._bases), "forests": forests}

    def _save(self, folder: Path) -> dict[str, Any]:
        for output, booster in self._boosters.items():
            booster.save_model(_booster_file(folder, output))
        return {"bases": self._bases, "boosted": list(self._boosters)}


def load_trees(folder: Path, description: dict[str, Any]) -> Trees:
    boosters = {
        output: xgboost.Booster({"nthread": 1}, model_file=_booster_file(folder, output))
        for output in description["boosted"]
    }
    return Trees(Inputs(**description["inputs"]), description["bases"], boosters)


def fit_trees(examples: Examples, seed: int, settings: Settings) -> Trees:
    columns = examples.informative_columns(settings.min_varying_share)
    features = np.clip(examples.features[:, columns], -_LARGEST_FEATURE, _LARGEST_FEATURE)
    is_classifier = examples.task == "classification"
    parameters = _parameters(is_classifier, seed, settings)
    bases = [examples.abstention] * examples.outputs
    labelled = examples.labelled(settings.min_labels)

    def boost(output: int) -> xgboost.Booster:
        rows = labelled[:, output]
        targets, weights = examples.targets[rows, output], examples.weights[rows, output].astype(np.float64)
        # Regularisation is measured in weight, so it would otherwise depend on the weights' unit.
        weights /= weights.mean()
        bases[output] = _prior(targets, float(weights @ targets), is_classifier)
        margins = np.full(len(targets), bases[output], dtype=np.float32)
        data = xgboost.DMatrix(features[rows], targets, weight=weights, base_margin=margins, nthread=1)
        # The copy lets go of the training data, which the booster caches.
        booster = xgboost.train(parameters, data, settings.trees).copy()
        booster.set_param({"nthread": 1})
        return booster

    # The boosters are small, so a thread for each does better than several threads in one.
    outputs: list[int] = np.flatnonzero(labelled.any(axis=0)).tolist()
    with ThreadPoolExecutor(settings.threads) as pool:
        boosters = dict(zip(outputs, pool.map(boost, outputs), strict=True))
    gains = [booster.get_score(importance_type="total_gain") for booster in boosters.values()]
    influence = [float(np.sum([gain.get(f"f{index}", 0.0) for gain in gains])) for index in range(len(columns))]
    return Trees(Inputs(list(examples.feature_names), columns, influence), bases, boosters)


def _prior(targets: Floats, weighted_sum: float, is_classifier: bool) -> float:
    if not is_classifier:
        return weighted_sum / len(targets)
    # Half a row of each class keeps the logit finite when all labels agree.
    return math.log((weighted_sum + 0.5) / (len(targets) - weighted_sum + 0.5))


def _parameters(is_classifier: bool, seed: int, settings: Settings) -> dict[str, Any]:
    return {
        "objective": "binary:logistic" if is_classifier else "reg:squarederror",
        "tree_method": "hist",
        "max_depth": settings.depth,
        "eta": settings.shrinkage,
        "min_child_weight": settings.min_child_weight,
        "lambda": settings.l2,
        "subsample": settings.row_share,
        "colsample_bytree": settings.column_share,
        "max_bin": settings.bins,
        "nthread": 1,
        "seed": seed,
    }


def _booster_file(folder: Path, output: int) -> Path:
    return folder / f"output-{output}.ubj"


def _in_preorder(tree: dict[str, Any], columns: list[int]) -> dict[str, Any]:
    """The layout of `compilers.export.portable.Tree`, whose small offsets compress far better than node ids."""
    left, right = tree["left_children"], tree["right_children"]
    order, pending = [], [0]
    while pending:
        node = pending.pop()
        order.append(node)
        if left[node] >= 0:
            pending += [right[node], left[node]]
    position = {node: index for index, node in enumerate(order)}
    return {
        "feature": [columns[tree["split_indices"][node]] if left[node] >= 0 else 0 for node in order],
        "value": short_floats([tree["split_conditions"][node] for node in order]),
        "right": [position[right[node]] - position[node] if left[node] >= 0 else 0 for node in order],
        "missing_left": [int(tree["default_left"][node]) for node in order],
    }
