"""The builds that were tried, and what their runs say about their speed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from learning.tuning.space import Choices

PASSED = "passed"
# Until repeated runs show the noise, it is taken to be this. It is never taken to be less than the floor.
_ASSUMED_NOISE, _NOISE_FLOOR = 0.02, 0.003
# A round is believed to be of the usual speed as much as half a run would show.
_ROUND_PRIOR = 0.5
_HUBER = 1.3
_SWEEPS = 40


@dataclass
class Trial:
    """Runs of one round were made close together. Trials with one `binary` are the same program."""

    choices: Choices
    strategy: str
    outcome: str = PASSED
    cause: str | None = None
    binary: str = ""
    is_whole: bool = True
    code_bytes: int = 0
    build_seconds: float = 0.0
    at_seconds: float = 0.0
    rounds: list[int] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return self.outcome == PASSED


@dataclass(frozen=True)
class Estimate:
    log_seconds: float
    error: float
    runs: int


def estimate_times(trials: Sequence[Trial]) -> dict[str, Estimate]:
    """Each binary's time, with the machine's speed in each round taken out and with little weight on outliers."""
    runs = [(t.binary, *run) for t in trials if t.passed for run in zip(t.rounds, t.seconds, strict=True)]
    if not runs:
        return {}
    binaries, binary = np.unique([run[0] for run in runs], return_inverse=True)
    _, turn = np.unique([run[1] for run in runs], return_inverse=True)
    logs, counts = np.log([run[2] for run in runs]), np.bincount(binary)
    weights, drift, noise = np.ones(len(logs)), np.zeros(turn.max() + 1), _ASSUMED_NOISE
    repeated = counts[binary] >= 3
    for _ in range(_SWEEPS):
        own = np.bincount(binary, weights * (logs - drift[turn])) / np.bincount(binary, weights)
        # A binary that ran once fits its run whatever the round was like, so it says nothing about the round.
        telling = weights * (counts[binary] > 1)
        drift = np.bincount(turn, telling * (logs - own[binary])) / (np.bincount(turn, telling) + _ROUND_PRIOR)
        residuals = np.abs(logs - own[binary] - drift[turn])
        if repeated.sum() >= 6:
            # The fit itself absorbs about a third of the spread.
            noise = max(_NOISE_FLOOR, 1.5 * 1.48 * float(np.median(residuals[repeated])))
        weights = np.minimum(1, _HUBER * noise / np.maximum(residuals, 1e-12))
    errors = noise * np.sqrt(1.5 / np.bincount(binary, weights))
    return {str(name): Estimate(float(own[i]), float(errors[i]), int(counts[i])) for i, name in enumerate(binaries)}
