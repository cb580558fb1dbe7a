"""Cross-validates the branch model with whole programs held out."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit

from learning.branches.labels import EXAMPLES, Counted, Part, is_predicted
from learning.branches.quality import LLVM, MODEL, tally
from learning.branches.selection import pruned, rank_features
from learning.heuristics import BRANCH
from learning.models import Fitted, fit

# With fewer, a part is left out, and LLVM's own estimates stand.
_MIN_EXAMPLES = 5


@dataclass(frozen=True)
class Trained:
    part: Part
    fold: int
    model: Fitted
    ranks: pl.DataFrame
    sites: int


def cross_validate(data: Counted, folds: dict[int, list[str]], seed: int) -> list[Trained]:
    """Each part for each fold. Even the choice of features is made without the fold's programs."""

    def train(part: Part, fold: int) -> Trained | None:
        examples, settings = EXAMPLES[part](data.where(~pl.col("group").is_in(folds[fold]))), BRANCH.parts[part]
        if len(examples.features) < _MIN_EXAMPLES:
            return None
        ranks = rank_features(examples, seed, settings)
        return Trained(part, fold, fit("trees", pruned(examples, ranks), seed, settings), ranks, len(examples.features))

    with ThreadPoolExecutor(BRANCH.parts["chance"].threads) as pool:
        jobs = [pool.submit(train, part, fold) for part, fold in itertools.product(EXAMPLES, folds)]
        return [trained for job in jobs if (trained := job.result())]


def held_out_quality(data: Counted, folds: dict[int, list[str]], trained: list[Trained]) -> list[pl.DataFrame]:
    """Rows of `branch_quality`. A site that several groups share, as from a library's header, is never unseen."""
    found, own = [], pl.col("group").n_unique().over("site") == 1
    for entry in trained:
        unseen = data.where(is_predicted() & own & pl.col("group").is_in(folds[entry.fold]))
        if entry.part == "chance" and len(unseen.sites):
            logits = entry.model.predict(unseen.features)[:, 0].astype(np.float64)
            chances = {MODEL: expit(logits), LLVM: unseen.feature("llvm_probability").astype(np.float64)}
            sites = unseen.sites.with_columns(pl.Series(name, values) for name, values in chances.items())
            found += [tally(sites, name).with_columns(predictor=pl.lit(name)) for name in chances]
    return found
