"""Picks the build to confirm. The search's leader is partly the luckiest, and carries choices that do nothing."""

import math
from collections.abc import Callable, Container, Iterator, Mapping, Sequence

import numpy as np

from learning.tuning.ranking import Ranking
from learning.tuning.space import Choices, Site
from learning.tuning.trials import Trial

# What pruning may be expected to lose: this much, or this share of the gain if that is more.
_LEAST_LOSS, _LOSS_SHARE = 0.003, 0.1
# A choice that is expected to gain less than this goes, unless its gain is this sure or forks have shown it.
_SMALL_GAIN, _SURE = 0.01, 0.9
# A choice is dearer here than in the search, since each one that is delivered may hurt on other inputs.
_DEARER = 3
# What a choice must gain beyond its price in the search: in a finalist, and under one draw of the effects.
_LEAST_GAIN, _LEAST_DRAWN_GAIN = 0.002, 0.004


def _dropping(
    ranking: Ranking, choices: Choices, fixed: Container[str], score: Callable[[Choices], float]
) -> Iterator[Choices]:
    """Each build lacks one more choice, the one that is missed least."""
    while loose := [name for name, _ in choices if name not in fixed]:
        yield (choices := max((ranking.space.changed(choices, name, None) for name in loose), key=score))


def thinned(ranking: Ranking, choices: Choices, fixed: Container[str], rng: np.random.Generator | None) -> Choices:
    """Without those that gain little, under one draw of the effects or, without `rng`, under the likeliest.

    Choices that were only tried together share their gain in the model. Each draw gives it to others of them, so the
    builds that are thinned by a few draws show where it lies.
    """
    score, least = ranking.judge(rng), _LEAST_DRAWN_GAIN if rng else _LEAST_GAIN
    for fewer in _dropping(ranking, choices, fixed, score):
        if score(choices) - score(fewer) > least:
            break
        choices = fewer
    return choices


def shortlist(ranking: Ranking, trials: Sequence[Trial], over: Choices, fixed: Container[str]) -> Iterator[Choices]:
    """These trials without their idle choices, the best at a finalist's prices first."""

    def worth(trial: Trial) -> tuple[bool, float]:
        return ranking.loss(trial) == 0, ranking.worth(trial) - (_DEARER - 1) * ranking.goal.price(trial.choices)

    for trial in sorted(trials, key=worth, reverse=True):
        kept = {name for name, value in trial.choices if name in fixed or (name, value) in over}
        yield thinned(ranking, trial.choices, kept, None)


def pruned(ranking: Ranking, over: Choices, fixed: Container[str] = ()) -> Choices:
    """The fewest of the leader's choices that are expected to keep its gain over that build. The `fixed` ones stay."""
    score, kept = ranking.judge(None), ranking.leader.choices
    least = score(kept) - max(_LEAST_LOSS, _LOSS_SHARE * (score(kept) - score(over)))
    for fewer in _dropping(ranking, kept, fixed, score):
        if score(fewer) < least:
            break
        kept = fewer
    for name in [choice[0] for choice in kept if not (choice[0] in fixed or choice in over or Site.named(choice[0]))]:
        gain = ranking.effects.contribution(kept, fewer := ranking.space.changed(kept, name, None))
        if gain.mean < _SMALL_GAIN and gain.chance_above() < _SURE and not ranking.excess_memory(None)(fewer):
            kept = fewer
    return kept


def best_first(ranking: Ranking, finalists: Sequence[Trial], rounds: Sequence[Mapping[Choices, float]]) -> list[Trial]:
    """By their seconds in these `rounds` alone, with the price of their choices and code. They must be whole builds."""
    if not (rounds and finalists):
        return list(finalists)
    logs = np.log([[seconds[trial.choices] for trial in finalists] for seconds in rounds])
    behind = np.median(logs - logs.mean(axis=1, keepdims=True), axis=0)
    goal, order = ranking.goal, {}
    for trial, gap in zip(finalists, behind.tolist(), strict=True):
        code = goal.price_of_code(math.log(trial.code_bytes / ranking.plain.code_bytes))
        order[trial.choices] = ranking.loss(trial) > 0, gap + _DEARER * goal.price(trial.choices) + code
    return sorted(finalists, key=lambda trial: order[trial.choices])
