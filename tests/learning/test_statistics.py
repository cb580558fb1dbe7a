import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import wilcoxon

from learning.statistics import Speedup, geomean_speedup, paired_speedup
from learning.verdict import compared, verdict


def timings(rng, pairs, speedup=1.0, interrupted=0.1):
    """Times with a little jitter, and now and then an interruption."""
    noise = rng.normal(0, 0.02, (2, pairs)) + rng.exponential(0.3, (2, pairs)) * (rng.random((2, pairs)) < interrupted)
    return speedup * np.exp(noise[0]), np.exp(noise[1])


def interval(low, high):
    return Speedup(math.sqrt(low * high), low, high, 0.5, 20)


@pytest.mark.parametrize("pairs", [6, 12, 40])
def test_interval_covers_the_true_speedup_95_times_in_100(pairs):
    rng = np.random.default_rng(pairs)
    results = [paired_speedup(*timings(rng, pairs, 1.1)) for _ in range(2000)]
    assert 0.935 <= np.mean([result.ci_low <= 1.1 <= result.ci_high for result in results]) <= 0.98


@pytest.mark.parametrize(("speedup", "least", "most"), [(1.0, 0.02, 0.06), (1.1, 0.9, 1.0)])
def test_verdicts_are_rare_without_an_effect_and_usual_with_one(speedup, least, most):
    rng = np.random.default_rng(0)
    verdicts = [
        verdict(paired_speedup(*timings(rng, 30, speedup)), paired_speedup(*timings(rng, 30))) for _ in range(1500)
    ]
    assert least <= np.mean([found != "no difference" for found in verdicts]) <= most


@pytest.mark.parametrize(("pairs", "method"), [(6, "exact"), (25, "exact"), (1001, "asymptotic")])
def test_p_value_is_wilcoxons(pairs, method):
    baseline, candidate = timings(np.random.default_rng(1), pairs, 1.002)
    expected = wilcoxon(np.log(baseline / candidate), method=method, correction=True).pvalue
    assert paired_speedup(baseline, candidate).p_value == pytest.approx(expected)


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(1, 4)), min_size=6, max_size=30))
def test_interval_and_p_value_agree_even_with_ties(pairs):
    baseline, candidate = zip(*pairs, strict=True)
    result = paired_speedup(baseline, candidate)
    assert result.ci_low <= result.speedup <= result.ci_high
    assert result.p_value <= 0.05 or result.ci_low <= 1 <= result.ci_high
    assert paired_speedup(candidate, baseline).ci_high == pytest.approx(1 / result.ci_low)


def test_equal_times_are_no_difference():
    assert paired_speedup([2.0] * 8, [2.0] * 8) == Speedup(1.0, 1.0, 1.0, 1.0, 8)
    assert geomean_speedup([[0.0] * 8] * 2, seed=0) == Speedup(1.0, 1.0, 1.0, 1.0, 16)


@pytest.mark.parametrize(
    ("baseline", "candidate", "message"),
    [([1] * 5, [1] * 5, "at least 6"), ([1] * 6, [1] * 7, "in pairs"), ([1] * 6, [0] * 6, "positive")],
)
def test_unusable_times_are_refused(baseline, candidate, message):
    with pytest.raises(ValueError, match=message):
        paired_speedup(baseline, candidate)


@pytest.mark.parametrize(
    ("effect", "control", "expected"),
    [
        ((1.01, 1.03), (0.99, 1.09), "faster"),
        ((0.97, 0.99), (0.99, 1.01), "slower"),
        ((1.00, 1.20), (0.99, 1.01), "no difference"),
        ((1.01, 1.03), (1.02, 1.04), "no difference"),
        ((1.01, 1.03), (0.96, 0.98), "no difference"),
        ((0.97, 0.99), (1.02, 1.04), "no difference"),
        ((1.05, 1.08), (0.96, 0.98), "faster"),
        ((0.90, 0.95), (1.02, 1.04), "slower"),
    ],
)
def test_an_effect_must_clear_a_biased_control(effect, control, expected):
    assert verdict(interval(*effect), interval(*control)) == expected


@pytest.mark.parametrize(("interrupted", "most"), [(0.0, 0.985), (0.1, 1.0)])
def test_geomean_interval_covers_the_truth_and_ignores_spread_between_programs(interrupted, most):
    rng = np.random.default_rng(2)
    speedups = [0.8, 1.0, 1.1, 1.6]
    truth = math.prod(speedups) ** 0.25
    results = [
        geomean_speedup([np.log(np.divide(*timings(rng, 10, speedup, interrupted))) for speedup in speedups], seed)
        for seed in range(200)
    ]
    assert 0.92 <= np.mean([result.ci_low <= truth <= result.ci_high for result in results]) <= most
    assert np.median([result.ci_high / result.ci_low for result in results]) < 1.12


def test_geomean_repeats_and_needs_programs():
    ratios = np.random.default_rng(3).normal(0.1, 0.02, (3, 8)).tolist()
    assert geomean_speedup(ratios, seed=1) == geomean_speedup(ratios, seed=1)
    with pytest.raises(ValueError, match="at least one program"):
        geomean_speedup([], seed=1)


def test_too_few_pairs_are_not_measured():
    assert compared([2] * 5, [2] * 5, [1] * 5) is None
    assert verdict(None, None) == "not measured"
    assert compared([2] * 6, [2] * 6, [1] * 6).verdict == "faster"


def test_a_candidate_is_judged_against_both_runs_of_the_plain_build():
    assert compared([8] * 6, [2] * 6, [2] * 6).effect.speedup == pytest.approx(2)
