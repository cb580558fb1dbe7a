"""Times the chosen build against the plain one on the validation workload, which the search never saw."""

import random
from dataclasses import dataclass, field
from typing import Any

from compilers.process import in_parallel
from learning.statistics import MIN_PAIRS, paired_speedup, verdict
from learning.validation import BASELINE, CANDIDATE, CONTROL
from resources.tuning.bench import Bench
from resources.tuning.builds import Built

_LEAST_PAIRS, _MOST_PAIRS, _UNBUDGETED_PAIRS = 8, 48, 16
_BUDGET_SHARE = 0.1
_LINKING_SECONDS = 0.25


def pair_seconds(bench: Bench) -> float:
    return 3 * bench.wall("validate") + _LINKING_SECONDS


def planned_pairs(bench: Bench, budget: float) -> int:
    """Fixed beforehand: stopping when the result looks good would make the interval lie."""
    affordable = int(_BUDGET_SHARE * budget / pair_seconds(bench)) if budget else _UNBUDGETED_PAIRS
    return min(max(affordable, _LEAST_PAIRS), _MOST_PAIRS)


@dataclass
class Confirmation:
    """It keeps the pairs that were finished when time ran out."""

    times: dict[str, list[float]] = field(default_factory=lambda: {BASELINE: [], CONTROL: [], CANDIDATE: []})

    def run(self, bench: Bench, built: Built, pairs: int, chance: random.Random) -> None:
        """Raises Rejection."""
        linked = {BASELINE: bench.builder.plain, CONTROL: bench.builder.plain, CANDIDATE: built.linked}
        for _ in range(pairs):
            seeds = dict(zip(chance.sample(list(linked), 3), chance.sample(range(100, 2**31), 3), strict=True))
            exes = in_parallel(lambda side: linked[side[0]].layout(side[1]), seeds.items())
            with bench.timing():
                pair = {
                    side: bench.run(exe, "validate", built.recipe.env)
                    if side == CANDIDATE
                    else bench.run_plain("validate", exe)
                    for side, exe in zip(seeds, exes, strict=True)
                }
            for side, seconds in pair.items():
                self.times[side].append(seconds)

    def figures(self) -> dict[str, Any] | None:
        if len(self.times[CANDIDATE]) < MIN_PAIRS:
            return None
        effect, control = (paired_speedup(self.times[BASELINE], self.times[side]) for side in (CANDIDATE, CONTROL))
        return vars(effect) | {"control": control.speedup, "verdict": verdict(effect, control)}
