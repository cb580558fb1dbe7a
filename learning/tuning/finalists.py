"""Picks the build to confirm. The search's leader is partly the luckiest, and carries choices that do nothing."""

import math
from collections.abc import Container, Mapping, Sequence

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


def pruned(ranking: Ranking, over: Choices, fixed: Container[str] = ()) -> Choices:
    """The fewest of the leader's choices that are expected to keep its gain over that build. The `fixed` ones stay."""
    score, kept = ranking.judge(None), ranking.leader.choices
    least = score(kept) - max(_LEAST_LOSS, _LOSS_SHARE * (score(kept) - score(over)))
    while loose := [name for name, _ in kept if name not in fixed]:
        fewer = max((ranking.space.changed(kept, name, None) for name in loose), key=score)
        if score(fewer) < least:
            break
        kept = fewer
    for name in [choice[0] for choice in kept if not (choice[0] in fixed or choice in over or Site.named(choice[0]))]:
        gain = ranking.effects.gain(kept, fewer := ranking.space.changed(kept, name, None))
        if gain.mean < _SMALL_GAIN and gain.chance_above() < _SURE:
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
