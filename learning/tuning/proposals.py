"""The strategies that propose the next builds."""

from collections.abc import Callable, Container, Iterator
from functools import cache, reduce
from itertools import groupby
from operator import itemgetter, xor

import numpy as np

from learning.tuning.effects import Belief, Effects
from learning.tuning.ranking import Ranking
from learning.tuning.space import MAX_PASSES, PASSES, PLAIN, Choices, Space, terms

FOCUSED, TOURNAMENT = "focused", "tournament"
_TOURNAMENT_SHARE = 0.12
# How many choices one proposal may change. Several at once teach more, and few are likelier to win.
_STEPS = (1, 2, 3, 3, 4, 6)
# The first so many trials must find the few large effects among a hundred, so they change that many times more.
EARLY_TRIALS, _BOLDNESS = 25, 4
# A prediction is not measured before it is built, so each change has a price.
_PREDICTION_PRICE, _PRICE_OF_DOUBT = 0.001, 0.3
_ATTEMPTS = 20


def climb(
    space: Space, start: Choices, score: Callable[[Choices], float], steps: int, only: Container[str] | None = None
) -> Choices:
    """Make the best single change, again and again."""
    for _ in range(steps):
        best = max(space.neighbours(start, only), key=score, default=start)
        if score(best) <= score(start):
            break
        start = best
    return start


def prediction(ranking: Ranking, usual: Choices = PLAIN) -> Choices:
    """The one build that is likeliest to be best. Each difference from the `usual` one must clearly pay."""
    score = ranking.judge(None)

    @cache
    def price(*values: tuple[str, str]) -> float:
        """For one option. What its old and its new value share is not in doubt."""
        differing = reduce(xor, (set(terms((choice,))) for choice in values))
        return _PREDICTION_PRICE + _PRICE_OF_DOUBT * ranking.effects.of(*sorted(differing)).spread

    def worth(choices: Choices) -> float:
        changes = groupby(sorted({*choices} ^ {*usual}), key=itemgetter(0))
        return score(choices) - sum(price(*values) for _, values in changes)

    return climb(ranking.space, usual, worth, len(ranking.space.values))


def pass_sequence(space: Space, effects: Effects, rng: np.random.Generator) -> list[str]:
    """Section II of the intelligent compilers paper: a knockout picks each next pass, until stopping wins.

    A match is decided by the chance that one pass gains more than the other, after those that were picked so far.
    """
    sequence: list[str] = []

    def worth(step: str | None) -> Belief:
        if step is None:
            return Belief(0, 0)
        before, after = (set(terms(((PASSES, ",".join(steps)),))) for steps in (sequence, [*sequence, step]))
        return effects.of(*sorted(after - before))

    def match(one: str | None, other: str | None) -> str | None:
        first, second = worth(one), worth(other)
        lead = Belief(first.mean - second.mean, float(np.hypot(first.spread, second.spread)))
        return one if rng.random() < lead.chance_above() else other

    while len(sequence) < MAX_PASSES:
        field: list[str | None] = [str(step) for step in rng.permutation(space.passes) if step not in sequence]
        while len(field) > 1:
            field = [reduce(match, field[index : index + 2]) for index in range(0, len(field), 2)]
        # The first pass need not beat stopping, or there would be nothing to try.
        if not field or (winner := match(field[0], None) if sequence else field[0]) is None:
            break
        sequence.append(winner)
    return sequence


def propose(
    ranking: Ranking,
    space: Space,
    tried: Container[Choices],
    rng: np.random.Generator,
    only: Container[str] | None = None,
) -> Iterator[tuple[Choices, str]]:
    """Changes to the leader, each the best under another draw of the effects. It ends when none is new.

    With `only`, no other options change.
    """
    start, misses = ranking.leader.choices, 0
    boldness = max(1, _BOLDNESS * EARLY_TRIALS // max(EARLY_TRIALS, len(ranking.trials)))
    while misses < _ATTEMPTS:
        if space.passes and only is None and rng.random() < _TOURNAMENT_SHARE:
            sequence = ",".join(pass_sequence(space, ranking.effects, rng))
            choices, strategy = space.changed(start, PASSES, sequence), TOURNAMENT
        else:
            steps = int(rng.choice(_STEPS)) * (1 if misses else boldness)
            choices, strategy = climb(space, start, ranking.judge(rng), steps, only), FOCUSED
        if choices in tried:
            misses += 1
        else:
            misses = 0
            yield choices, strategy
