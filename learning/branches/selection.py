"""Ranks features by mutual information and by gain, and prunes those that are low on both."""

import math
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from learning.branches.quality import CLASSES
from learning.labels import Floats
from learning.models import Examples, Settings, fit

_BINS = 16
_RANKED_ROWS = 30_000
# A feature is kept if it is needed to reach this share of the pilot model's gain, or of all features' information.
_GAIN_SHARE = 0.98
_INFORMATION_SHARE = 0.5
_PILOT_TREES = 40
_PILOT_SHRINKAGE = 0.25


def rank_features(examples: Examples, seed: int, settings: Settings) -> pl.DataFrame:
    """A row a feature, in their order: `information` in bits, `gain` as a share, and whether it is `kept`."""
    # Scikit-learn takes a second to import, which a run with nothing to train should not pay.
    from sklearn.metrics import mutual_info_score

    rows = np.random.default_rng(seed).permutation(len(examples.features))[:_RANKED_ROWS]
    sample = replace(
        examples, features=examples.features[rows], targets=examples.targets[rows], weights=examples.weights[rows]
    )
    target = sample.targets[:, 0]
    classes = np.rint(target * (CLASSES - 1)).astype(np.int64) if sample.task == "classification" else _binned(target)
    information = np.array([mutual_info_score(classes, _binned(column)) for column in sample.features.T]) / math.log(2)
    pilot = fit("trees", sample, seed, replace(settings, trees=_PILOT_TREES, shrinkage=_PILOT_SHRINKAGE))
    gain = np.array(list(pilot.importances().values()))
    kept = _leading(gain, _GAIN_SHARE) | _leading(information, _INFORMATION_SHARE)
    return pl.DataFrame({"feature": examples.feature_names, "information": information, "gain": gain, "kept": kept})


def pruned(examples: Examples, ranks: pl.DataFrame) -> Examples:
    """The features that are not kept become constant, and so the model leaves them out."""
    return replace(examples, features=np.where(ranks["kept"].to_numpy(), examples.features, np.float32(0)))


def _binned(values: Floats) -> NDArray[np.int64]:
    """By quantile, with a bin for each value if they are few, and one for missing values."""
    known = values[~np.isnan(values)]
    edges = np.unique(known)
    if len(edges) > _BINS:
        edges = np.unique(np.quantile(known, np.linspace(0, 1, _BINS + 1), method="lower"))
    return np.searchsorted(edges, values).astype(np.int64)


def _leading(scores: NDArray[np.float64], share: float) -> NDArray[np.bool_]:
    order = np.argsort(-scores, kind="stable")
    leading = np.zeros(len(scores), dtype=np.bool_)
    leading[order] = np.cumsum(scores[order]) - scores[order] < share * scores.sum()
    return leading
