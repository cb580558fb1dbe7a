"""Paper 003's labels, as a baseline: LLVM's unroll factor, refined in its neighbourhood."""

import numpy as np
import polars as pl

from learning.heuristics import ALIGN, UNROLL
from learning.heuristics.unroll import FACTORS
from learning.labels import Floats, Measured
from learning.models import Examples

_NEIGHBOURS = (0.6, 0.8, 1.0, 1.2, 1.4, 1.8)
# The paper's features open the list, and this is the last of them.
_LAST_FEATURE = "loop_depth"
COLUMNS = [UNROLL.actions.index(f"unroll{factor}") for factor in FACTORS]


def features(data: Measured) -> Floats:
    return data.features[:, : list(data.feature_names).index(_LAST_FEATURE) + 1]


def examples(data: Measured) -> Examples:
    """One class a factor. A neighbour that is not forked is replaced by the nearest factor that is."""
    own = data.sites.select(pl.col("llvm").str.extract(r"unroll(\d+)").cast(pl.Float64)).to_numpy()
    wanted = np.hstack([own * _NEIGHBOURS, 2 ** np.floor(np.log2(own)), 2 ** np.ceil(np.log2(own))])
    nearest = np.abs(wanted[:, :, None] - np.array(FACTORS)).argmin(axis=2)
    rows = np.arange(len(data))
    gains = data.gain[:, COLUMNS].copy()
    gains[rows, nearest[:, _NEIGHBOURS.index(1.0)]] = data.gain[:, UNROLL.actions.index(ALIGN)]
    best = nearest[rows, np.nan_to_num(gains[rows[:, None], nearest], nan=-np.inf).argmax(axis=1)]
    targets = np.eye(len(FACTORS), dtype=np.float32)[best]
    inputs = features(data)
    return Examples(inputs, data.feature_names[: inputs.shape[1]], targets, np.ones_like(targets), "classification")
