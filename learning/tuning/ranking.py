"""How the trials so far rank under the user's objective."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from learning.tuning.effects import Belief, Effects, Prior, Sample
from learning.tuning.space import PLAIN, Choices, Site, Space, terms
from learning.tuning.trials import Estimate, Trial, estimate_times

Objective = Literal["time", "size"]
# What the effects of choices are fitted for.
Measure = Literal["time", "size", "memory"]
# What a choice must gain to be worth having in the flags.
_PRICE = {"time": 0.0007, "size": 0.0001}
# For speed, what code must gain: 0.3% for a tenth more of it, and 1.4% beyond 1.3 times the plain build's.
_PRICE_OF_CODE, _PRICE_OF_BLOAT, _BLOAT = 0.03, 0.15, math.log(1.3)
# A loop that chooses as it runs is there for other inputs, so it stays even at a small loss on this one.
_ADAPTIVE_BONUS = 0.005
# The fit takes cubic time, so it has only the best and the latest of a long search.
_FITTED_TRIALS = 200
# Nobody cares how much slower than this a loser is, and its gap would swamp the small effects.
WORST_GAIN = -0.2
_FAILURE_PENALTY = 0.05
# A build that slows one workload down cannot win, so the search must turn away from it.
_LOSS_ERRORS, _LOSS_WEIGHT = 2, 2
# What exceeding a cap costs a proposal, and how much the peak memory of two runs differs.
_EXCESS_WEIGHT, MEMORY_NOISE = 3, 0.02


@dataclass(frozen=True)
class Goal:
    """`cap` is the most machine code, in bytes, that the winner may have.

    `memory` is the most peak memory, as a multiple of the plain build's, which is `plain_peak` bytes.
    """

    objective: Objective = "time"
    cap: int | None = None
    memory: float | None = None
    plain_peak: int = 1

    @property
    def needs_sizes(self) -> bool:
        return self.objective == "size" or self.cap is not None

    def admits(self, trial: Trial) -> bool:
        fits = self.memory is None or not trial.peaks or self.memory_of(trial) <= self.memory
        return trial.passed and fits and (self.cap is None or trial.code_bytes <= self.cap)

    def memory_of(self, trial: Trial) -> float:
        return (trial.peak_bytes or self.plain_peak) / self.plain_peak if trial.choices else 1.0

    def price(self, choices: Choices) -> float:
        adaptive = sum("," in value for name, value in choices if Site.named(name))
        return _PRICE[self.objective] * len(choices) - _ADAPTIVE_BONUS * adaptive

    def price_of_code(self, growth: float) -> float:
        """`growth` is the logarithm of a build's code over the plain one's."""
        price = _PRICE_OF_CODE * min(growth, _BLOAT) + _PRICE_OF_BLOAT * max(0.0, growth - _BLOAT)
        return price if self.objective == "time" else 0.0


class Ranking:
    def __init__(self, trials: Sequence[Trial], space: Space, goal: Goal, priors: Mapping[Measure, Prior]) -> None:
        self.trials, self.space, self.goal, self._priors = trials, space, goal, priors
        self.times = estimate_times(trials)
        self.plain = next(trial for trial in trials if trial.choices == PLAIN)

    def speedup(self, trial: Trial) -> Belief | None:
        """The logarithm of its speedup, by its runs alone."""
        if not trial.passed or not (own := self.times.get(trial.binary)):
            return None
        return Belief(self.times[self.plain.binary].log_seconds - own.log_seconds, own.error)

    @cached_property
    def _times_of_workloads(self) -> list[dict[str, Estimate]]:
        count = len(self.plain.parts[0]) if self.plain.parts else 0
        return [estimate_times([trial.of_workload(index) for trial in self.trials]) for index in range(count)]

    def loss(self, trial: Trial) -> float:
        """The logarithm of how much slower than the plain build it is on its worst workload, beyond the noise."""
        pairs = (
            (times[trial.binary], times[self.plain.binary])
            for times in self._times_of_workloads
            if trial.binary in times
        )
        gaps = (a.log_seconds - b.log_seconds - _LOSS_ERRORS * math.hypot(a.error, b.error) for a, b in pairs)
        return max([0.0, *gaps])

    @cached_property
    def speed(self) -> Effects:
        found = [(trial, gain) for trial in self.trials if (gain := self.speedup(trial))]
        samples = [
            Sample(t.choices, t.binary, max(gain.mean - _LOSS_WEIGHT * self.loss(t), WORST_GAIN), gain.spread)
            for t, gain in found
        ]
        return self._fit(samples, "time")

    @cached_property
    def size(self) -> Effects:
        """A build of the hot files alone has their speed, but not their size."""
        passed = [trial for trial in self.trials if trial.passed and trial.is_whole]
        gains = [math.log(self.plain.code_bytes / trial.code_bytes) for trial in passed]
        return self._fit([Sample(t.choices, t.binary, g, 0.0) for t, g in zip(passed, gains, strict=True)], "size")

    @cached_property
    def memory(self) -> Effects:
        samples = [
            Sample(t.choices, t.binary, -math.log(self.goal.memory_of(t)), MEMORY_NOISE / math.sqrt(len(t.peaks)))
            for t in self.trials
            if t.passed and t.peaks
        ]
        return self._fit(samples, "memory")

    def excess_memory(self, rng: np.random.Generator | None) -> Callable[[Choices], float]:
        """The logarithm of how far any build is expected to be over the goal's memory, or else 0."""
        if not self.goal.memory:
            return lambda _: 0.0
        saving, start = self.memory.draw(rng), self.leader
        known = math.log(self.goal.memory_of(start) / self.goal.memory) + saving(start.choices)
        return lambda choices: max(0.0, known - saving(choices))

    @property
    def effects(self) -> Effects:
        return self.speed if self.goal.objective == "time" else self.size

    def _fit(self, samples: list[Sample], measure: Measure) -> Effects:
        best = sorted(samples, key=lambda sample: -sample.gain)[:_FITTED_TRIALS]
        kept = {sample.choices: sample for sample in (*samples[:1], *best, *samples[-_FITTED_TRIALS:])}
        return Effects(list(kept.values()), self._priors[measure], self.space.terms())

    def worth(self, trial: Trial) -> float:
        """A cautious gain in speed, less the prices. Of many builds that ran once, the fastest was lucky."""
        price = self.goal.price(trial.choices) + self.goal.price_of_code(-self.size.gain(trial.choices, PLAIN).mean)
        return self.speed.gain(trial.choices, PLAIN).mean - self.times[trial.binary].error / 2 - price

    @cached_property
    def ranked(self) -> list[Trial]:
        """The builds that could be the winner, the best first."""

        def score(trial: Trial) -> float:
            if self.goal.objective == "size":
                return -math.log(trial.code_bytes) - self.goal.price(trial.choices)
            return self.worth(trial)

        possible = [t for t in self.trials if self.goal.admits(t) and t.binary in self.times]
        ranked = sorted((t for t in possible if self.space.holds(t.choices)), key=score, reverse=True)
        return sorted(ranked, key=lambda trial: self.goal.objective == "time" and self.loss(trial) > 0)

    @property
    def leader(self) -> Trial:
        """While nothing is under the cap, the smallest."""
        return self.ranked[0] if self.ranked else min((t for t in self.trials if t.passed), key=lambda t: t.code_bytes)

    def rivals(self, count: int, chance: float = 0.0) -> list[Trial]:
        """The best other binaries that have at least this chance of being faster than the leader."""
        found = {self.leader.binary: self.leader}
        for trial in self.ranked[: 4 * count]:
            if self.speed.gain(trial.choices, self.leader.choices).chance_above() >= chance:
                found.setdefault(trial.binary, trial)
        return list(found.values())[1 : count + 1]

    def judge(self, rng: np.random.Generator | None) -> Callable[[Choices], float]:
        """Scores any build, under one draw of the effects or, without `rng`, under the likeliest."""
        gain, cap, blame = self.effects.draw(rng), self.goal.cap, self._blame
        shrinking, start, excess = self.size.draw(rng if cap else None), self.leader, self.excess_memory(rng)

        def score(choices: Choices) -> float:
            total = gain(choices) - self.goal.price(choices) - sum(blame[term] for term in terms(choices))
            growth = -shrinking(choices)
            if cap:
                total -= _EXCESS_WEIGHT * max(0.0, math.log(start.code_bytes / cap) + shrinking(start.choices) + growth)
            return total - self.goal.price_of_code(growth) - _EXCESS_WEIGHT * excess(choices)

        return score

    @cached_property
    def _blame(self) -> Mapping[str, float]:
        """A failure is shared among those of its terms that no passing build has."""
        cleared = {term for trial in self.trials if trial.passed for term in terms(trial.choices)}
        blame: dict[str, float] = defaultdict(float)
        for trial in (trial for trial in self.trials if not trial.passed):
            suspects = set(terms(trial.choices)) - cleared
            for term in suspects:
                blame[term] += _FAILURE_PENALTY / len(suspects)
        return blame
