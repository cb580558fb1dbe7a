"""The one verdict on whether a build is faster: for a program or a geomean, whatever made the build."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from learning.statistics import MIN_PAIRS, Speedup, paired_speedup

Verdict = Literal["faster", "slower", "no difference", "not measured"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
FASTER, SLOWER, NO_DIFFERENCE, NOT_MEASURED = VERDICTS
# No gain on other programs makes up for one that is significantly below this.
WORST_TOLERATED = 0.97


def verdict(effect: Speedup | None, control: Speedup | None) -> Verdict:
    """What `effect` shows, given the A/A `control` that was measured with it."""
    if not (effect and control):
        return NOT_MEASURED
    # When identical programs differ, the set-up has a bias, and nothing says which way it pushed the effect.
    is_biased = not control.ci_low <= 1 <= control.ci_high
    bias = max(control.speedup, 1 / control.speedup) if is_biased else 1.0
    if effect.ci_low > bias:
        return FASTER
    if effect.ci_high < 1 / bias:
        return SLOWER
    return NO_DIFFERENCE


@dataclass(frozen=True)
class Comparison:
    """A candidate against its baseline, and the baseline against itself in the same rounds."""

    effect: Speedup
    control: Speedup

    @property
    def verdict(self) -> Verdict:
        return verdict(self.effect, self.control)

    def figures(self) -> dict[str, Any]:
        return vars(self.effect) | {"control": self.control.speedup, "verdict": self.verdict}


def pooled(baseline: Sequence[float], control: Sequence[float]) -> list[float]:
    """The plain build's time in each round. Both of its runs count, so that one's bad luck is not taken for a gain."""
    return [math.sqrt(first * second) for first, second in zip(baseline, control, strict=True)]


def compared(baseline: Sequence[float], control: Sequence[float], candidate: Sequence[float]) -> Comparison | None:
    """From the times of paired rounds, if there are enough for an interval."""
    if len(candidate) < MIN_PAIRS:
        return None
    return Comparison(paired_speedup(pooled(baseline, control), candidate), paired_speedup(baseline, control))


def shown(figures: Mapping[str, Any]) -> str:
    return "{speedup:.3f} ({ci_low:.3f} to {ci_high:.3f})".format(**figures)
