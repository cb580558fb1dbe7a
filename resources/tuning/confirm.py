"""Times the chosen build against the plain one on the validation workload, which the search never saw."""

import random
from dataclasses import dataclass, field
from typing import Any

from learning.statistics import MIN_PAIRS, paired_speedup, verdict
from learning.validation import BASELINE, CANDIDATE, CONTROL
from resources.tuning.bench import Bench, Rejection
from resources.tuning.builds import Built
from timing.process import in_parallel
from timing.workload import Outcome

_LEAST_PAIRS, _MOST_PAIRS, _UNBUDGETED_PAIRS = 8, 48, 12
# Runs that take turns differ much less.
_BUDGET_SHARE, _BUDGET_SHARE_IN_TURNS = 0.1, 0.07
_LINKING_SECONDS = 0.25


def pair_seconds(bench: Bench) -> float:
    return 3 * bench.wall("validate") + max(_LINKING_SECONDS, 2 * bench.builder.plain.link_seconds)


def planned_pairs(bench: Bench, budget: float) -> int:
    """Fixed beforehand: stopping when the result looks good would make the interval lie."""
    share = _BUDGET_SHARE_IN_TURNS if bench.lanes.takes_turns else _BUDGET_SHARE
    affordable = int(share * budget / pair_seconds(bench)) if budget else _UNBUDGETED_PAIRS
    return min(max(affordable, _LEAST_PAIRS), _MOST_PAIRS)


@dataclass
class Confirmation:
    """It keeps the pairs that were finished when time ran out."""

    times: dict[str, list[float]] = field(default_factory=lambda: {BASELINE: [], CONTROL: [], CANDIDATE: []})

    def run(self, bench: Bench, plain: Built, built: Built, pairs: int, chance: random.Random) -> None:
        """Goes on until there are so many pairs. Raises Rejection."""
        builds = {BASELINE: plain, CONTROL: plain, CANDIDATE: built}
        while len(self.times[CANDIDATE]) < pairs:
            seeds = dict(zip(chance.sample(list(builds), 3), chance.sample(range(100, 2**31), 3), strict=True))
            outcomes = bench.race(in_parallel(lambda pair: builds[pair[0]].side(pair[1]), seeds.items()), "validate")
            if rejected := [outcome for outcome in outcomes if isinstance(outcome, Rejection)]:
                raise rejected[0]
            for name, outcome in zip(seeds, outcomes, strict=True):
                assert isinstance(outcome, Outcome)
                self.times[name].append(bench.seconds(outcome))

    def figures(self) -> dict[str, Any] | None:
        if len(self.times[CANDIDATE]) < MIN_PAIRS:
            return None
        effect, control = (paired_speedup(self.times[BASELINE], self.times[side]) for side in (CANDIDATE, CONTROL))
        return vars(effect) | {"control": control.speedup, "verdict": verdict(effect, control)}
