"""What similar programs say about a new one: the chance that each choice helps it, and by how much."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

from learning.tuning.effects import Array, Belief, Effects, Prior, Sample
from learning.tuning.space import PLAIN, Choices, terms

# A smaller gain does not count as help.
HELPS = 0.002
PREDICTORS = ("all programs", "nearest neighbours", "logistic regression", "both")
STATIC, DYNAMIC = "static_", "dynamic_"
_NEIGHBOURS, _COMPONENTS, _POOLING_PASSES = 6, 6, 3
# Programs that a term needs before a regression is fitted for it.
_LEAST_PROGRAMS = 6
_BROAD_OPTIONS = ("level", "pgo", "lto", "march", "floats", "versions", "strings", "threads", "schedule")


@dataclass(frozen=True)
class Known:
    """One program on one machine. `weight` is how like this machine that one is."""

    program: str
    group: str
    features: Mapping[str, float]
    samples: Sequence[Sample]
    weight: float = 1.0


def uninformed(term: str) -> Belief:
    name, _, value = term.partition("=")
    if name == "order":
        return Belief(0, 0.002)
    if name in _BROAD_OPTIONS:
        return Belief(0, 0.03)
    return Belief(0, 0.008 if value else 0.005)


def shares(prefix: str, counts: Mapping[str, float]) -> dict[str, float]:
    """Features from counts of instructions. The root spreads out the rare kinds, of which a few percent matter."""
    if not (instructions := counts.get("instructions")):
        return {}
    return {prefix + name: math.sqrt(count / instructions) for name, count in counts.items() if name != "instructions"}


def _pooled(known: Sequence[Known], unknown: Prior) -> tuple[list[Effects], Prior]:
    """Each program's effects, under a prior that is fitted to all of them."""
    prior = unknown
    for _ in range(_POOLING_PASSES):
        fits = [Effects(program.samples, prior) for program in known]
        found: dict[str, list[tuple[Belief, float]]] = {}
        for program, fit in zip(known, fits, strict=True):
            for term in fit.terms:
                found.setdefault(term, [(unknown(term), 1.0)]).append((fit.of(term), program.weight))
        beliefs = {term: _mixture(*zip(*rows, strict=True)) for term, rows in found.items()}
        prior = functools.partial(_lookup, beliefs, unknown)
    return fits, prior


def _lookup(beliefs: Mapping[str, Belief], unknown: Prior, term: str) -> Belief:
    return beliefs.get(term) or unknown(term)


def _mixture(beliefs: Sequence[Belief], weights: Sequence[float] | Array) -> Belief:
    means, spreads = np.array([b.mean for b in beliefs]), np.array([b.spread for b in beliefs])
    mean = float(np.average(means, weights=weights))
    return Belief(mean, math.sqrt(np.average((means - mean) ** 2 + spreads**2, weights=weights)))


class Focus:
    """`unknown` is what to believe of a term that no program has tried."""

    def __init__(self, known: Sequence[Known], features: Mapping[str, float], unknown: Prior = uninformed) -> None:
        self._known, self._unknown = known, unknown
        self._fits, self._pooled = _pooled(known, unknown)
        self._weights = np.array([program.weight for program in known])
        self._nearness, self._places = np.ones(len(known)), np.zeros((len(known) + 1, 1))
        names = [name for name in features if 2 * sum(name in program.features for program in known) > len(known)]
        # What runs says more than what is written.
        if any(name.startswith(DYNAMIC) for name in names):
            names = [name for name in names if not name.startswith(STATIC)]
        if len(known) > 1 and names:
            rows = (*(program.features for program in known), features)
            table = np.array([[row.get(name, np.nan) for name in names] for row in rows])
            scaled = (table - np.nanmean(table[:-1], axis=0)) / (np.nanstd(table[:-1], axis=0) + 1e-9)
            scaled = np.clip(np.nan_to_num(scaled), -4, 4)
            components = PCA(min(_COMPONENTS, len(known) - 1, len(names)), svd_solver="full")
            if scaled[:-1].any():
                self._places = components.fit(scaled[:-1]).transform(scaled)
            distances = np.linalg.norm(scaled[:-1] - scaled[-1], axis=1)
            self._nearness = np.exp(-((distances / (np.sort(distances)[:_NEIGHBOURS][-1] + 1e-9)) ** 4)) + 0.02
        self.prior: Prior = functools.cache(self._prior)

    def neighbours(self) -> list[Known]:
        """The nearest first."""
        return [self._known[index] for index in np.argsort(-self._nearness * self._weights)[:_NEIGHBOURS]]

    def winners(self) -> list[Choices]:
        """The best build of each neighbour."""
        fits = {id(program): fit for program, fit in zip(self._known, self._fits, strict=True)}
        return [
            max((sample.choices for sample in program.samples), key=lambda c: fits[id(program)].gain(c, PLAIN).mean)
            for program in self.neighbours()
        ]

    def chances(self, choice: tuple[str, str]) -> dict[str, float] | None:
        """The probability that the choice helps, by each of PREDICTORS. None if no known program tried it."""
        if not (tried := self._tried(terms((choice,))[-1])):
            return None
        return self._chances(tried, [self._fits[index].of(*terms((choice,))) for index in tried])

    def _tried(self, term: str) -> list[int]:
        return [index for index, fit in enumerate(self._fits) if term in fit.terms]

    def _chances(self, tried: list[int], beliefs: Sequence[Belief]) -> dict[str, float]:
        helped, weights = np.array([belief.chance_above(HELPS) for belief in beliefs]), self._weights[tried]
        regression = overall = float(np.average(helped, weights=weights))
        nearest = float(np.average(helped, weights=weights * self._nearness[tried]))
        if len(tried) >= _LEAST_PROGRAMS and self._places.any():
            # A program is an example of both classes, each as much as its trials suggest.
            shares = np.concatenate([helped * weights, (1 - helped) * weights]) + 1e-6
            model = LogisticRegression(C=0.3).fit(
                np.tile(self._places[tried], (2, 1)), np.repeat([1, 0], len(tried)), sample_weight=shares
            )
            regression = float(model.predict_proba(self._places[-1:])[0, 1])
        return dict(zip(PREDICTORS, (overall, nearest, regression, (nearest + regression) / 2), strict=True))

    def _prior(self, term: str) -> Belief:
        """What the neighbours gained where it helped and lost where it did not, weighed by the chance of each."""
        if not (tried := self._tried(term)):
            return self._unknown(term)
        beliefs = [self._fits[index].of(term) for index in tried]
        helped = np.array([belief.chance_above(HELPS) for belief in beliefs])
        weights, chance = (self._weights * self._nearness)[tried], self._chances(tried, beliefs)["both"]
        gain, loss = (_mixture(beliefs, weights * share + 1e-9) for share in (helped, 1 - helped))
        return _mixture([gain, loss, self._pooled(term)], [chance, 1 - chance, 0.5])
