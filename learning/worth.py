"""What an action is worth in a loop that nobody has profiled: its gain if the loop is hot, less its code either way.

Only hot loops are forked, so the gain model never meets the nine in ten that are not. Two small models make up for it.
"""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import polars as pl

from learning.heuristics import ALIGN, Heuristic
from learning.labels import Floats, Measured
from learning.models import Examples, Settings

Part = Literal["gain", "hot", "bytes"]

# There are only some hundreds of hot loops in real programs.
HOT_SETTINGS = Settings(trees=60, depth=3, min_child_weight=10)
# Code size has no noise, so a few large steps do.
BYTES_SETTINGS = Settings(trees=30, shrinkage=0.25)
_REAL_BYTES_WEIGHT = 10
# The mean padding in front of an aligned loop and its function.
_ALIGNMENT_BYTES = 48
# An action with too few labels is predicted to gain nothing and add nothing, which would beat `align`. This bars it.
_UNLEARNED_BYTES = 1e6


def hot_examples(real_loops: pl.DataFrame, data: Measured) -> Examples:
    """Whether a loop is hot enough to be forked, from the `real_loops` of the groups that are in `data`.

    Kernels are hot by design, so they are learned from only where there is nothing else.
    """
    loops = real_loops.filter(pl.col("group").is_in(data.sites["group"].implode()))
    features = loops["features"].list.to_array(len(data.feature_names)).to_numpy() if len(loops) else data.features
    hot = (loops["hot"].to_numpy() if len(loops) else np.ones(len(data))).astype(np.float32)[:, None]
    return Examples(features.astype(np.float32), data.feature_names, hot, np.ones_like(hot), "classification")


def bytes_examples(heuristic: Heuristic, data: Measured) -> Examples:
    """The code that each action adds, with the padding that aligns its loop."""
    added = np.where(np.array(heuristic.actions) == ALIGN, 0, data.added_bytes) + _ALIGNMENT_BYTES
    added[:, (~np.isnan(data.gain)).sum(axis=0) < BYTES_SETTINGS.min_labels] = _UNLEARNED_BYTES
    weights = np.where(data.has_role("synthetic"), 1, _REAL_BYTES_WEIGHT)[:, None] * np.ones_like(added)
    return Examples(
        data.features, data.feature_names, added.astype(np.float32), weights.astype(np.float32), "regression"
    )


def scores(heuristic: Heuristic, outputs: Mapping[Part, Floats]) -> Floats:
    """What the plugin makes of the outputs of a heuristic's models. `compilers.llvm.policy` has the same in C."""
    totals = outputs["gain"].copy()
    if heuristic.adds_first_score:
        totals[:, 1:] += outputs["gain"][:, :1]
    if "hot" in outputs:
        totals /= 1 + np.exp(-outputs["hot"])
    if "bytes" in outputs:
        totals -= heuristic.price_of_byte * outputs["bytes"]
    return totals
