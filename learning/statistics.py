"""Speedups with confidence intervals, from paired timings.

Timings have heavy tails, so everything rests on ranks of log ratios and not on means.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

ALPHA = 0.05
# Five pairs all fall on one side by chance once in 16 times, so they have no 95% interval.
MIN_PAIRS = 6
# The exact distribution costs cubic time, and by here the normal curve is as good.
_MAX_EXACT_PAIRS = 1000
_RESAMPLES = 2000
_AVERAGES_IN_MEMORY = 4_000_000


@dataclass(frozen=True)
class Speedup:
    """Baseline time over candidate time, so above 1 is faster, with its 95% interval."""

    speedup: float
    ci_low: float
    ci_high: float
    p_value: float
    pairs: int


def paired_speedup(baseline: Sequence[float], candidate: Sequence[float]) -> Speedup:
    """The Hodges-Lehmann speedup of independent pairs of times, its signed-rank interval and Wilcoxon's p.

    Ties count against significance, so p is at most 0.05 just when the interval excludes 1.
    """
    if len(baseline) != len(candidate):
        raise ValueError(f"times must come in pairs, but got {len(baseline)} baseline and {len(candidate)} candidate")
    times = np.array([baseline, candidate], dtype=np.float64)
    if not (np.isfinite(times) & (times > 0)).all():
        raise ValueError("times must be positive and finite")
    averages = np.sort(_walsh_averages(_checked(np.log(times[0]) - np.log(times[1]))))
    cdf = _signed_rank_cdf(len(baseline))
    outside = int(np.searchsorted(cdf, ALPHA / 2, side="right")) - 1
    rank_sum = min(np.count_nonzero(averages <= 0), np.count_nonzero(averages >= 0))
    return Speedup(
        speedup=math.exp(np.median(averages)),
        ci_low=math.exp(averages[outside]),
        ci_high=math.exp(averages[-1 - outside]),
        p_value=min(1.0, 2 * float(cdf[rank_sum])),
        pairs=len(baseline),
    )


def geomean_speedup(log_ratios: Sequence[Sequence[float]], seed: int) -> Speedup:
    """The geomean of the programs' speedups, from each one's log(baseline / candidate) per pair.

    The symmetric bootstrap interval covers timing noise on these programs; it says nothing of other programs.
    With few pairs and outliers among them it errs on the wide side, because resamples repeat the outliers.
    """
    programs = [_checked(np.asarray(ratios, dtype=np.float64)) for ratios in log_ratios]
    if not programs:
        raise ValueError("a geomean needs at least one program")
    rng = np.random.default_rng(seed)
    estimate = float(np.mean([np.median(_walsh_averages(ratios)) for ratios in programs]))
    errors = np.abs(np.mean([_bootstrap_errors(ratios, rng) for ratios in programs], axis=0))
    margin = float(np.quantile(errors, 1 - ALPHA))
    return Speedup(
        speedup=math.exp(estimate),
        ci_low=math.exp(estimate - margin),
        ci_high=math.exp(estimate + margin),
        p_value=(1 + int(np.count_nonzero(errors >= abs(estimate)))) / (1 + _RESAMPLES),
        pairs=sum(len(ratios) for ratios in programs),
    )


def _checked(log_ratios: NDArray[np.float64]) -> NDArray[np.float64]:
    if len(log_ratios) < MIN_PAIRS:
        raise ValueError(f"a 95% interval needs at least {MIN_PAIRS} pairs, but got {len(log_ratios)}")
    if not np.isfinite(log_ratios).all():
        raise ValueError("log ratios must be finite")
    return log_ratios


def _walsh_averages(values: NDArray[np.float64]) -> NDArray[np.float64]:
    first, second = np.triu_indices(values.shape[-1])
    return (values[..., first] + values[..., second]) / 2


@lru_cache(maxsize=32)
def _signed_rank_cdf(pairs: int) -> NDArray[np.float64]:
    """The chance of each rank sum or a lower one, when each rank's sign is a coin toss."""
    largest = pairs * (pairs + 1) // 2
    if pairs > _MAX_EXACT_PAIRS:
        normal = NormalDist(largest / 2, math.sqrt(largest * (2 * pairs + 1) / 12))
        return np.fromiter((normal.cdf(total + 0.5) for total in range(largest + 1)), np.float64)
    chances = np.ones(1)
    for rank in range(1, pairs + 1):
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    return np.cumsum(chances)


def _bootstrap_errors(log_ratios: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
    pairs = len(log_ratios)
    resamples = rng.choice(log_ratios, size=(_RESAMPLES, pairs))
    chunks = np.array_split(resamples, min(_RESAMPLES, 1 + _RESAMPLES * pairs**2 // _AVERAGES_IN_MEMORY))
    estimates = np.concatenate([np.median(_walsh_averages(chunk), axis=1) for chunk in chunks])
    # A resample varies less than a fresh sample would, by Bessel's factor.
    errors: NDArray[np.float64] = (estimates - estimates.mean()) * math.sqrt(pairs / (pairs - 1))
    return errors
