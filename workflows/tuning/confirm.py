"""Times the program that the user gets against the user's own build, on the workload that the search never saw."""

import random
import statistics
from collections.abc import Mapping
from typing import Any

from compilers.bench import Bench, Candidate, Rejection
from learning.statistics import paired_speedup
from learning.validation import BASELINE, CANDIDATE, CONTROL
from learning.verdict import SLOWER, Comparison, compared, pooled
from timing.outcome import Outcome

SIDES = (BASELINE, CONTROL, CANDIDATE)
LEAST_PAIRS, UNBUDGETED_PAIRS, MOST_PAIRS = 8, 24, 120
_BUDGET_SHARE, _SPARE_SECONDS = 0.3, 30
# More pairs add nothing once the interval's ends are this close.
_NARROW = 1.01
_CLEARLY = 0.01


def reserved_seconds(pair_seconds: float, budget: float) -> float:
    least = LEAST_PAIRS * pair_seconds
    spare = min(0.4 * least, max(_SPARE_SECONDS, pair_seconds))
    return min(max(_BUDGET_SHARE * budget, least + spare), MOST_PAIRS * pair_seconds)


class Confirmation:
    """It keeps the pairs that were finished when time ran out. `others` run in the same rounds.

    The candidate may need `most_memory` times the baseline's.
    """

    def __init__(
        self,
        bench: Bench,
        candidate: Candidate,
        others: Mapping[str, Candidate] | None = None,
        most_memory: float | None = None,
    ) -> None:
        plain, self._most_memory = Candidate(bench.baseline, is_plain=True), most_memory
        self._bench, self._sides = bench, {BASELINE: plain, CONTROL: plain, CANDIDATE: candidate, **(others or {})}
        self.times: dict[str, list[float]] = {name: [] for name in self._sides}
        self._outcomes: dict[str, list[Outcome]] = {name: [] for name in self._sides}

    @property
    def pairs(self) -> int:
        return len(self.times[CANDIDATE])

    def run(self, pairs: int, chance: random.Random) -> None:
        """Goes on until there are so many pairs. Raises Rejection if the candidate fails; another side drops out.

        It ends sooner if the interval is narrow, but never because of where that lies, which would make it lie.
        Only a candidate that clearly slows one of several workloads, or needs too much memory, is given up, so that
        another has the time.
        """
        for found in self._bench.paired(self._sides, self._sides.__getitem__, "validate", pairs - self.pairs, chance):
            if isinstance(failed := found[CANDIDATE], Rejection):
                raise failed
            for name, outcome in found.items():
                if isinstance(outcome, Rejection):
                    del self.times[name], self._sides[name]
                else:
                    self.times[name].append(outcome.seconds)
                    self._outcomes[name].append(outcome)
            so_far = self.comparison() if self.pairs % LEAST_PAIRS == 0 else None
            if so_far and (so_far.effect.ci_high < _NARROW * so_far.effect.ci_low or self.slowed(_CLEARLY)):
                return
            if so_far and self.exceeds_memory():
                return

    def memory(self, side: str = CANDIDATE) -> float:
        """The side's usual peak over the baseline's, on the workload where that is highest."""

        def peak(index: int, *names: str) -> float:
            return statistics.median(run.parts[index].finished.peak_bytes for n in names for run in self._outcomes[n])

        tables = range(len(self._bench.program.manifest.runs))
        return max(peak(index, side) / peak(index, BASELINE, CONTROL) for index in tables)

    def exceeds_memory(self, side: str = CANDIDATE) -> bool:
        return bool(self._most_memory and self.pairs and self.memory(side) > self._most_memory)

    def replace_candidate(self, side: str) -> None:
        """That side takes the candidate's place, with the runs that it has had."""
        self._sides[CANDIDATE], self.times[CANDIDATE] = self._sides.pop(side), self.times.pop(side)
        self._outcomes[CANDIDATE] = self._outcomes.pop(side)

    def comparison(self, side: str = CANDIDATE) -> Comparison | None:
        """Of that side with the baseline."""
        return compared(self.times[BASELINE], self.times[CONTROL], self.times.get(side, ()))

    def over(self, other: str, side: str = CANDIDATE) -> Comparison | None:
        """Of that side with another, unless one of them has dropped out."""
        if not ((found := self.comparison(other)) and side in self.times):
            return None
        own = pooled(self.times[BASELINE], self.times[CONTROL]) if side == BASELINE else self.times[side]
        return Comparison(paired_speedup(self.times[other], own), found.control)

    def workloads(self, side: str = CANDIDATE) -> dict[str, Comparison]:
        """The comparison on each [run] table."""
        sides, found = [self._outcomes[name] for name in (BASELINE, CONTROL, side)], {}
        for index, name in enumerate(self._bench.program.manifest.run_names):
            if comparison := compared(*([outcome.parts[index].seconds for outcome in runs] for runs in sides)):
                found[name] = comparison
        return found

    def slowed(self, p_value: float = 1, side: str = CANDIDATE) -> list[str]:
        """Those of several workloads that the side makes significantly slower."""
        each = self.workloads(side) if len(self._bench.program.manifest.runs) > 1 else {}
        return [name for name, found in each.items() if found.verdict == SLOWER and found.effect.p_value <= p_value]

    def figures(self) -> dict[str, Any] | None:
        each = [{"name": name, **found.figures()} for name, found in self.workloads().items()]
        return comparison.figures() | {"workloads": each} if (comparison := self.comparison()) else None
