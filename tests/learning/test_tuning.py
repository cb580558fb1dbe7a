"""The search's models, on made-up programs whose true effects are known."""

import math
import random
from collections import Counter

import numpy as np
import polars as pl
import pytest

from learning.tuning.effects import Belief, Effects, Sample
from learning.tuning.evaluation import leave_one_out
from learning.tuning.finalists import best_first, pruned, shortlist, thinned
from learning.tuning.focus import Focus, Known, uninformed
from learning.tuning.proposals import pass_sequence, prediction, propose
from learning.tuning.ranking import Goal, Ranking
from learning.tuning.sites import by_trip_count, kept_forks
from learning.tuning.space import PLAIN, Site, Space, terms
from learning.tuning.trials import Trial, estimate_times

SPACE = Space(
    {"pgo": ["on"], "hot": ["1", "2"], "model": ["on"], **{f"knob{index}": ["a", "b"] for index in range(12)}},
    needs={"hot": "pgo"},
    unless={"model": "pgo"},
    passes=["first", "second", "third", "fourth", "fifth"],
)
PRIORS = {"time": uninformed, "size": uninformed}


def gain(truth, choices):
    return sum(truth.get(term, 0) for term in terms(choices))


def samples(truth, seed, count=60):
    chance = random.Random(seed)
    builds = {PLAIN, *(SPACE.of(SPACE.sample(chance, 0.25)) for _ in range(count))}
    return [Sample(c, repr(c), gain(truth, c) + chance.gauss(0, 0.004), 0.004) for c in sorted(builds)]


def trial(choices, seconds, size=1000, **more):
    rounds = list(range(len(seconds)))
    return Trial(choices, "test", binary=repr(choices), code_bytes=size, rounds=rounds, seconds=seconds, **more)


def corpus():
    """Knob 0 helps the programs with many loads, and hurts the others."""
    chance = random.Random(1)
    return [
        Known(
            f"p{index}",
            f"p{index}",
            {"dynamic_loads": index % 2 + chance.gauss(0, 0.05), "dynamic_calls": chance.random()},
            samples({"knob0=a": 0.04 if index % 2 else -0.04, "pgo=on": 0.05}, index),
        )
        for index in range(14)
    ]


def test_choices_without_an_effect_or_outside_the_space_are_dropped():
    assert SPACE.of({"hot": "1", "model": "on", "knob0": "c", "passes": "first,rm"}) == (("model", "on"),)
    assert SPACE.of({"hot": "1", "model": "on", "pgo": "on"}) == (("hot", "1"), ("pgo", "on"))


def test_a_site_keeps_any_file_name():
    site = Site("a|b=c,\té.c", "_Z1fv", "12ab-0", "a|b=c,\té.c:7")
    assert Site.named(site.name) == site
    assert not set(site.name) & set("=,\t")


def test_a_slow_round_and_an_outlier_do_not_pass_for_a_slow_build():
    old = Trial(PLAIN, "", binary="old", rounds=[0, 1, 2, 3, 4, 5], seconds=[1.0, 1.0, 1.0, 1.9, 1.0, 1.3])
    other = Trial(PLAIN, "", binary="other", rounds=[0, 1, 2, 3, 4, 5], seconds=[1.1, 1.1, 1.1, 1.1, 1.1, 1.43])
    new = Trial(PLAIN, "", binary="new", rounds=[5], seconds=[1.17])
    times = estimate_times([old, other, new])
    assert math.exp(times["other"].log_seconds - times["old"].log_seconds) == pytest.approx(1.1, abs=0.01)
    assert times["new"].log_seconds < times["old"].log_seconds
    assert times["new"].error > times["other"].error


def test_effects_are_found_among_many_that_do_nothing():
    effects = Effects(samples({"pgo=on": 0.08, "knob3=b": -0.05}, seed=0), uninformed)
    assert effects.of("pgo", "pgo=on").mean == pytest.approx(0.08, abs=0.01)
    assert effects.of("knob3", "knob3=b").mean == pytest.approx(-0.05, abs=0.012)
    assert abs(effects.of("knob4", "knob4=a").mean) < 0.008


def test_a_choice_that_leaves_the_binary_alone_contributes_nothing():
    same = (("knob0", "a"),)
    effects = Effects([Sample(PLAIN, "x", 0, 0.05), Sample(same, "x", 0, 0.05)], lambda _: Belief(0.02, 0.02))
    found = effects.gain(same, PLAIN)
    assert abs(found.mean) < 0.001 > found.spread


@pytest.mark.parametrize("loads", [0, 1])
def test_the_prediction_follows_similar_programs(loads):
    focus = Focus(corpus(), {"dynamic_loads": loads, "dynamic_calls": 0.5})
    chances = focus.chances(("knob0", "a"))
    assert (chances["nearest neighbours"] > 0.5) == (chances["logistic regression"] > 0.5) == bool(loads)
    predicted = dict(prediction(Ranking([trial(PLAIN, [1.0])], SPACE, Goal(), PRIORS | {"time": focus.prior})))
    assert predicted["pgo"] == "on"
    assert (predicted.get("knob0") == "a") == bool(loads)


@pytest.mark.parametrize(("mean", "is_kept"), [(0.02, True), (-0.1, False)])
def test_the_prediction_leaves_out_a_usual_choice_only_if_it_clearly_harms(mean, is_kept):
    priors = PRIORS | {"time": lambda term: Belief(mean, 0.15) if term == "pgo" else Belief(0, 0.005)}
    ranking, usual = Ranking([trial(PLAIN, [1.0])], SPACE, Goal(), priors), (("pgo", "on"),)
    assert prediction(ranking) == PLAIN
    assert prediction(ranking, usual) == usual * is_kept


def test_the_prediction_changes_a_usual_value_without_paying_for_the_doubt_about_its_option():
    beliefs = {"knob0": Belief(0.05, 0.15), "knob0=b": Belief(0.01, 0.005)}
    priors = PRIORS | {"time": lambda term: beliefs.get(term, Belief(0, 0.005))}
    assert prediction(Ranking([trial(PLAIN, [1.0])], SPACE, Goal(), priors), (("knob0", "a"),)) == (("knob0", "b"),)


def test_leaving_one_out_shows_that_features_help():
    brier = {row["predictor"]: row["brier"] for row in leave_one_out(corpus())}
    assert brier["both"] < brier["all programs"] < brier["never helps"]


def test_the_tournament_learns_which_pass_comes_first():
    truth = {"pass=second": 0.04, "pass=fourth": 0.02, "order=second>fourth": 0.03, "pass=first": -0.04}
    effects, rng = Effects([], lambda term: Belief(truth.get(term, -0.005), 0.002)), np.random.default_rng(0)
    found = Counter(tuple(pass_sequence(SPACE, effects, rng)) for _ in range(20))
    assert found.most_common(1)[0][0] == ("second", "fourth")


def test_the_search_finds_more_than_random_builds_do():
    truth = {"pgo=on": 0.05, "hot=2": 0.02, "knob1=a": 0.03, "knob7=b": 0.02}
    truth |= {f"knob{index}": -0.02 for index in (0, 2, 3, 4, 5, 6)}
    trials, rng, chance = [trial(PLAIN, [1.0] * 3)], np.random.default_rng(0), random.Random(0)
    for _ in range(40):
        choices, _ = next(propose(Ranking(trials, SPACE, Goal(), PRIORS), SPACE, {t.choices for t in trials}, rng))
        trials.append(trial(choices, [math.exp(chance.gauss(-gain(truth, choices), 0.004)) for _ in range(3)]))
    at_random = max(gain(truth, SPACE.of(SPACE.sample(chance))) for _ in range(40))
    assert gain(truth, Ranking(trials, SPACE, Goal(), PRIORS).leader.choices) >= 0.1 > at_random


def test_a_build_that_failed_or_is_over_the_cap_never_leads():
    fast, small, broken = ((("pgo", "on"),), (("knob0", "a"),), (("knob1", "a"),))
    trials = [trial(PLAIN, [1.0] * 4), trial(fast, [0.8] * 4, 1500), trial(small, [0.9] * 4, 900)]
    trials.append(trial(broken, [0.1] * 4, 10, outcome="wrong output"))
    leaders = [Ranking(trials, SPACE, goal, PRIORS).leader.choices for goal in (Goal(), Goal(cap=1100), Goal("size"))]
    assert leaders == [fast, small, small]


def test_a_build_that_needs_more_memory_leads_only_if_the_goal_allows_that():
    hungry, frugal = (("knob0", "a"),), (("knob1", "a"),)
    timed = (PLAIN, 1.0, 100), (hungry, 0.5, 150), (frugal, 0.8, 70)
    trials = [trial(choices, [seconds] * 4, peaks=[peak] * 4) for choices, seconds, peak in timed]
    priors = PRIORS | {"memory": lambda _: Belief(0, 0.2)}
    strict, lenient = (Ranking(trials, SPACE, Goal(memory=most, plain_peak=100), priors) for most in (1, 2))
    assert (strict.leader.choices, lenient.leader.choices) == (frugal, hungry)
    assert strict.excess_memory(None)(hungry) > strict.excess_memory(None)(frugal) == 0


def test_more_code_must_pay_for_itself():
    lean, large = (("knob0", "a"),), (("knob1", "a"),)

    def leader(seconds):
        trials = [trial(PLAIN, [1.0] * 6), trial(lean, [0.9] * 6), trial(large, [seconds] * 6, 2000)]
        return Ranking(trials, SPACE, Goal(), {"time": lambda _: Belief(0, 0.1), "size": lambda _: Belief(0, 1)}).leader

    assert (leader(0.88).choices, leader(0.78).choices) == (lean, large)


def test_pruning_keeps_the_choices_that_gain_and_drops_the_idle_ones():
    truth, needed = {"pgo=on": 0.08, "hot=2": 0.04, "knob1=a": 0.03}, {"pgo": "on", "hot": "2", "knob1": "a"}
    trials = [trial(s.choices, [math.exp(-s.gain)] * 3) for s in samples(truth, seed=0)]
    lucky = SPACE.of(needed | {f"knob{index}": "b" for index in range(4, 10)})
    ranking = Ranking([*trials, trial(lucky, [math.exp(-0.16)] * 6)], SPACE, Goal(), PRIORS)
    assert ranking.leader.choices == lucky
    assert dict(pruned(ranking, (("pgo", "on"),))) == needed


def test_thinned_builds_find_the_one_choice_that_gains_among_many_that_were_tried_together():
    truth, rng = {"knob5=a": 0.06}, np.random.default_rng(0)
    every = SPACE.of({f"knob{index}": "a" for index in range(12)})
    trials = {c: trial(c, [math.exp(-gain(truth, c))] * 6) for c in (PLAIN, every)}

    def ranking():
        return Ranking(list(trials.values()), SPACE, Goal(), PRIORS)

    assert len(thinned(ranking(), every, (), None)) == len(every)
    for _ in range(6):
        fewer = thinned(ranking(), ranking().leader.choices, (), rng)
        trials[fewer] = trial(fewer, [math.exp(-gain(truth, fewer))] * 6)
    for first in pruned(ranking(), PLAIN), next(shortlist(ranking(), ranking().ranked, PLAIN, ())):
        assert ("knob5", "a") in first
        assert len(first) <= 4


def test_the_luck_of_a_build_is_not_the_contribution_of_each_of_its_choices():
    every = SPACE.of({f"knob{index}": "a" for index in range(12)})
    effects = Effects([Sample(PLAIN, "x", 0, 0.001), Sample(every, "y", 0.1, 0.001)], lambda _: Belief(0, 0.002))
    each = [effects.contribution(every, SPACE.changed(every, name, None)).mean for name, _ in every]
    assert 0 < sum(each) < 0.1


def test_fresh_runs_alone_choose_among_finalists_and_a_tie_goes_to_fewer_choices():
    lucky, many, few = (
        trial(SPACE.of(dict.fromkeys(names, "a")), [seconds] * 4)
        for names, seconds in ((["knob0"], 0.5), (["knob1", "knob2", "knob3"], 0.8), (["knob1"], 0.9))
    )
    ranking = Ranking([trial(PLAIN, [1.0] * 4), lucky, many, few], SPACE, Goal(), PRIORS)
    rounds = [{lucky.choices: slow, many.choices: 0.899 * slow, few.choices: 0.9 * slow} for slow in (1.0, 1.4, 1.1)]
    assert best_first(ranking, [lucky, many, few], rounds) == [few, many, lucky]


def test_a_loop_keeps_the_winners_of_its_short_and_its_long_entries():
    forks = pl.DataFrame({"site": "s", "fork": [0, 1, 2, 3], "action": ["default", "unroll1", "width8", "peel1"]})
    ticks = {2: [100, 80, 150, 99], 9: [1000, 1400, 500, 990]}
    cells = pl.DataFrame(
        {"site": "s", "fork": fork, "bucket": bucket, "samples": 50, "ticks": cost, "iterations": 2**bucket}
        for bucket, costs in ticks.items()
        for fork, cost in enumerate(costs)
    )
    assert kept_forks(by_trip_count(cells, forks)["s"]) == ("width8", "unroll1", "default")
