"""A Bayesian model of one program: a build's gain is the sum of its terms' effects, and a rest of its own."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from learning.tuning.space import Choices, terms

# How much of a build's gain its terms do not explain.
_REST = 0.008
_BASE_SPREAD = 0.1
# Most effects are near nothing and a few are large, so each has a Student prior, fitted in a few passes.
_DEGREES, _PASSES = 3, 3

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Belief:
    mean: float
    spread: float

    def chance_above(self, level: float = 0.0) -> float:
        return 0.5 * math.erfc((level - self.mean) / (max(self.spread, 1e-9) * math.sqrt(2)))


Prior = Callable[[str], Belief]


@dataclass(frozen=True)
class Sample:
    """`gain` is the logarithm of a speedup or of a shrinking, with its standard `error`."""

    choices: Choices
    binary: str
    gain: float
    error: float


class Effects:
    def __init__(self, samples: Sequence[Sample], prior: Prior, more_terms: Iterable[str] = ()) -> None:
        self._prior = prior
        self.terms = sorted({*more_terms, *(term for sample in samples for term in terms(sample.choices))})
        self._binary = {sample.choices: sample.binary for sample in samples}
        rests = [("rest", binary) for binary in sorted(set(self._binary.values()))]
        self._column: dict[object, int] = {key: index for index, key in enumerate([*self.terms, *rests])}
        beliefs = [*map(prior, self.terms), *[Belief(0, _REST)] * len(rests), Belief(0, _BASE_SPREAD)]
        start, scale = np.array([b.mean for b in beliefs]), np.array([b.spread for b in beliefs]) ** 2

        design = np.array([self._row(sample.choices) for sample in samples]).reshape(-1, len(beliefs))
        design[:, -1] = 1
        # Trials that came out as the same binary share one measurement, and so show that they do not differ.
        binaries, errors = np.array([s.binary for s in samples]), np.array([s.error for s in samples])
        noise = (binaries[:, None] == binaries) * np.outer(errors, errors) + 1e-7 * np.eye(len(samples))
        surprise, variances = np.array([sample.gain for sample in samples]) - design @ start, scale
        for _ in range(_PASSES):
            cross = design * variances
            weights = np.linalg.solve(cross @ design.T + noise, cross)
            self._mean: Array = start + weights.T @ surprise
            self._covariance: Array = np.diag(variances) - cross.T @ weights
            variances = (_DEGREES * scale + (self._mean - start) ** 2 + np.diag(self._covariance)) / (_DEGREES + 1)

    def _row(self, choices: Choices) -> Array:
        row = np.zeros(len(self._column) + 1)
        for key in (*terms(choices), ("rest", self._binary.get(choices))):
            if key in self._column:
                row[self._column[key]] += 1
        return row

    def of(self, *summed: str) -> Belief:
        """The effect of these terms together."""
        fitted = [self._column[term] for term in summed if term in self._column]
        unseen = [self._prior(term) for term in summed if term not in self._column]
        variance = self._covariance[np.ix_(fitted, fitted)].sum() + sum(belief.spread**2 for belief in unseen)
        return Belief(float(self._mean[fitted].sum()) + sum(b.mean for b in unseen), math.sqrt(max(0.0, variance)))

    def gain(self, choices: Choices, over: Choices) -> Belief:
        """How much better one build is than another."""
        step = self._row(choices) - self._row(over)
        untried = (choices != over) * sum(side not in self._binary for side in (choices, over))
        variance = float(step @ self._covariance @ step) + untried * _REST**2
        return Belief(float(step @ self._mean), math.sqrt(max(0.0, variance)))

    def contribution(self, choices: Choices, without: Choices) -> Belief:
        """What the choices add that `without` lacks. Unless that was measured, a build's rest is no one choice's."""
        if without in self._binary:
            return self.gain(choices, without)
        return self.of(*sorted(set(terms(choices)) - set(terms(without))))

    def draw(self, rng: np.random.Generator | None) -> Callable[[Choices], float]:
        """One way that the program might be, as the gain that it gives any build. Without `rng`, the likeliest."""
        count = len(self.terms)
        values = self._mean[:count]
        if rng:
            factor = np.linalg.cholesky(self._covariance[:count, :count] + 1e-9 * np.eye(count))
            values = values + factor @ rng.standard_normal(count)
        drawn = dict(zip(self.terms, values.tolist(), strict=True))
        return lambda choices: sum(drawn[t] if t in drawn else self._prior(t).mean for t in terms(choices))
