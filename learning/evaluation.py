"""Scores a policy by the forks that were measured, without building anything."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from learning.labels import Floats, Measured

# A column for each site, or ABSTAIN.
Choices = NDArray[np.intp]
ABSTAIN = -1
# Fences make short loops look dearer than they are, so the sum of the savings can exceed the run.
_MAX_SAVED_SHARE = 0.9


def choose(scores: Floats, data: Measured, threshold: float) -> Choices:
    """The plugin's rule: the available action with the best score, if that is above the threshold."""
    allowed = np.where(data.available & ~np.isnan(scores), scores, -np.inf)
    return np.where(allowed.max(axis=1) > threshold, allowed.argmax(axis=1), ABSTAIN)


def always(column: int, data: Measured) -> Choices:
    return np.where(data.available[:, column], column, ABSTAIN)


def evaluate(choices: Choices, data: Measured, gains: Floats | None = None) -> pl.DataFrame:
    """For each program, the geomean speedup of its loops, and of the whole run by Equation 1 of paper 000.

    Where a sample of the actions was forked, a measured choice stands for those that were not. Choices that were made
    from the measurements themselves come with `gains` from other runs, and are not scaled.
    """
    cell = np.arange(len(data)), choices
    gain = np.where(choices == ABSTAIN, 0, np.nan_to_num((data.gain if gains is None else gains)[cell]))
    scale = 1 / data.chance[cell] if gains is None else 1
    sites = data.sites.with_columns(gain=gain * scale, saved_share=(1 - np.exp(-gain)) * scale)
    saved = (pl.col("saved_share") * pl.col("seconds") / pl.col("program_seconds")).sum()
    return sites.group_by("program", "role", maintain_order=True).agg(
        sites=pl.len(),
        loop_speedup=pl.col("gain").mean().exp(),
        estimated_speedup=1 / (1 - saved.clip(upper_bound=_MAX_SAVED_SHARE)),
    )


def measured_best(data: Measured) -> pl.DataFrame:
    """The best fork of each site, picked on some runs and scored on the others."""
    return evaluate(choose(data.gain_picking, data, 0), data, data.gain_scoring)


def held_out_speedup(evaluation: pl.DataFrame) -> float:
    """One figure to choose models by. Real programs and kernels count equally, and test sets not at all."""
    roles = evaluation.filter(pl.col("role") != "test").group_by("role").agg(pl.col("loop_speedup").log().mean())
    return float(np.exp(roles["loop_speedup"].to_numpy().mean())) if len(roles) else 1.0


def best_constant(evaluations: pl.DataFrame) -> str | None:
    """The action that is best when it is applied everywhere in these programs."""
    constants = evaluations.filter(pl.col("policy").str.starts_with("always "))
    ranked = constants.group_by("policy").agg(pl.col("loop_speedup").log().mean()).sort("loop_speedup", "policy")
    return str(ranked["policy"][-1]).removeprefix("always ") if len(ranked) else None
