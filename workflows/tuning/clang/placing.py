"""Searches the order of the chosen build's hot functions. It comes last, since other changes move the code again."""

import math
import random
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from compilers.bench import Candidate
from compilers.llvm.builder import ClangBuilder, ClangBuilt
from compilers.llvm.recipes import ordering_flags
from compilers.options import LTO, PGO
from learning.tuning.space import LAYOUT, Choices
from learning.tuning.trials import Trial
from timing.outcome import Outcome
from timing.process import in_parallel
from workflows.tuning.race import Race

# The rounds before each halving.
_ROUNDS = 2
# What the best order must gain in the last rounds, which played no part in picking it from the others.
_LEAST_GAIN = 0.002
_AS_IT_IS = -1


@dataclass(frozen=True)
class _Order:
    text: str
    candidate: Candidate


def placed(race: Race, builds: ClangBuilder, trial: Trial, count: int) -> Choices | None:
    """The trial's choices with the best of so many orders, unless none beats the order that it has."""
    # ThinLTO would optimise again for each order, and an earlier tuning's order would override them all.
    if PGO not in (chosen := dict(trial.choices)) or chosen.get(LTO) == "thin" or LAYOUT in chosen:
        return None
    chance = random.Random(f"{race.bench.subject.timer.seed} {race.journal.resumed}")
    orders = dict(enumerate(_orders(race, trial, count, chance)))
    sides = {_AS_IT_IS: race.built[trial.choices].candidate()} | {n: order.candidate for n, order in orders.items()}

    def gains(numbers: list[int], rounds: int) -> dict[int, list[float]]:
        """Over the build as it is. An order that fails has none."""
        logs: dict[int, list[float]] = {}
        for outcomes in race.bench.paired([_AS_IT_IS, *numbers], sides.__getitem__, "train", rounds, chance):
            for number, outcome in outcomes.items():
                if isinstance(outcome, Outcome):
                    logs.setdefault(number, []).append(math.log(race.bench.seconds(outcome, "train")))
        whole = {number: own for number, own in logs.items() if len(own) == rounds}
        base = whole.pop(_AS_IT_IS, None)
        return {number: [a - b for a, b in zip(base, own, strict=True)] for number, own in whole.items() if base}

    so_far: dict[int, list[float]] = {number: [] for number in orders}
    while len(so_far) > 1:
        so_far = {number: so_far[number] + more for number, more in gains(list(so_far), _ROUNDS).items()}
        ranked = sorted(so_far, key=lambda number: -statistics.mean(so_far[number]))
        so_far = {number: so_far[number] for number in ranked[: max(1, len(ranked) // 2)]}
    for number, fresh in gains(list(so_far), 2 * _ROUNDS).items() if so_far else ():
        if statistics.median(fresh) > _LEAST_GAIN:
            race.offer({LAYOUT: (key := builds.store_text(orders[number].text))})
            return race.space.changed(trial.choices, LAYOUT, key)
    return None


def _orders(race: Race, trial: Trial, count: int, chance: random.Random) -> Iterator[_Order]:
    built = race.built[trial.choices]
    assert isinstance(built, ClangBuilt)
    hot, folder = built.linked.hot_functions(), built.linked.build.folder

    def link(number: int) -> Path | None:
        (file := folder / f"order{number}.txt").write_text(texts[number])
        return built.linked.relinked(f"order{number + 1}", ordering_flags(file))

    drawn = ("".join(f"{name}\n" for name in chance.sample(hot, len(hot))) for _ in range(count * (len(hot) > 1)))
    texts = list(dict.fromkeys(drawn))
    for text, exe in zip(texts, in_parallel(link, range(len(texts))), strict=True):
        if exe:
            yield _Order(text, Candidate(exe, built.recipe.env))
