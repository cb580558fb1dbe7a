"""The one paired comparison of builds. learning/verdict.py says what its times show."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

Side = TypeVar("Side")
Result = TypeVar("Result")


def paired_rounds(
    sides: Iterable[Side],
    run: Callable[[list[Side], int], Sequence[Result]],
    rounds: int,
    chance: random.Random,
    has_failed: Callable[[Result], bool],
) -> Iterator[dict[Side, Result]]:
    """Each round runs every side once, close together and in a new random order, so that noise falls on all alike.

    `run` takes the sides in that order and the round's number, and gives a result for each. A side that has failed
    is left out of later rounds.
    """
    left = list(sides)
    for number in range(rounds):
        order = chance.sample(left, len(left))
        results = dict(zip(order, run(order, number), strict=True))
        left = [side for side in left if not has_failed(results[side])]
        yield results
        if not left:
            return
