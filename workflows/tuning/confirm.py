"""Times the program that the user gets against the user's own build, on the workload that the search never saw."""

import random
from collections.abc import Mapping

from learning.validation import BASELINE, CANDIDATE, CONTROL
from learning.verdict import Comparison, compared
from workflows.tuning.bench import Bench, Candidate, Rejection

LEAST_PAIRS, UNBUDGETED_PAIRS, MOST_PAIRS = 8, 24, 120
_BUDGET_SHARE = 0.3
# More pairs add nothing once the interval's ends are this close.
_NARROW = 1.01


def reserved_seconds(pair_seconds: float, budget: float) -> float:
    return min(max(_BUDGET_SHARE * budget, 1.4 * LEAST_PAIRS * pair_seconds), MOST_PAIRS * pair_seconds)


class Confirmation:
    """It keeps the pairs that were finished when time ran out. `others` run in the same rounds."""

    def __init__(self, bench: Bench, candidate: Candidate, others: Mapping[str, Candidate] | None = None) -> None:
        plain = Candidate(bench.builder.plain.exe, is_plain=True)
        self._bench, self._sides = bench, {BASELINE: plain, CONTROL: plain, CANDIDATE: candidate, **(others or {})}
        self.times: dict[str, list[float]] = {name: [] for name in self._sides}

    @property
    def pairs(self) -> int:
        return len(self.times[CANDIDATE])

    def run(self, pairs: int, chance: random.Random) -> None:
        """Goes on until there are so many pairs. Raises Rejection if the candidate fails; another side drops out.

        It ends sooner if the interval is narrow, but never because of where that lies, which would make it lie.
        """
        for found in self._bench.paired(self._sides, self._sides.__getitem__, "validate", pairs - self.pairs, chance):
            if isinstance(failed := found[CANDIDATE], Rejection):
                raise failed
            for name, outcome in found.items():
                if isinstance(outcome, Rejection):
                    del self.times[name], self._sides[name]
                else:
                    self.times[name].append(outcome.seconds)
            so_far = self.comparison() if self.pairs % LEAST_PAIRS == 0 else None
            if so_far and so_far.effect.ci_high < _NARROW * so_far.effect.ci_low:
                return

    def comparison(self) -> Comparison | None:
        return compared(self.times[BASELINE], self.times[CONTROL], self.times[CANDIDATE])
