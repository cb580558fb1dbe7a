"""The builds that were tried, and what their runs say about their speed."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from learning.tuning.space import Choices

PASSED, BUILD_FAILED, OVER_MEMORY = "passed", "build failed", "too much memory"
# Until repeated runs show the noise, it is taken to be this. It is never taken to be less than the floor.
_ASSUMED_NOISE, _NOISE_FLOOR = 0.015, 0.003
# Rounds differ far more than the runs within one, so there is only a faint belief that a round is of the usual speed.
_ROUND_PRIOR = 0.002
_OUTLIER, _LEAST_FREEDOM, _SWEEPS = 2, 4, 8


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
    # With several workloads, the time of each in the last so many runs. Resumed runs have only their geomean.
    parts: list[tuple[float, ...]] = field(default_factory=list)
    # The peak memory of its runs, in bytes.
    peaks: list[int] = field(default_factory=list)

    def add_run(self, round_number: int, seconds: float, parts: tuple[float, ...] = ()) -> None:
        self.rounds.append(round_number)
        self.seconds.append(seconds)
        self.parts += [parts] if parts else []

    def of_workload(self, index: int) -> "Trial":
        rounds = self.rounds[len(self.rounds) - len(self.parts) :]
        return replace(self, rounds=rounds, seconds=[times[index] for times in self.parts], parts=[])

    @property
    def peak_bytes(self) -> int | None:
        return round(statistics.median(self.peaks)) if self.peaks else None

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
    logs, count, rows = np.log([run[2] for run in runs]), len(binaries), np.arange(len(runs))
    design = sparse.csr_array((np.ones(2 * len(runs)), (np.tile(rows, 2), np.concatenate([binary, count + turn]))))
    prior = sparse.diags_array(np.repeat([0, _ROUND_PRIOR], [count, turn.max() + 1]))
    counts, weights, noise = np.bincount(binary), np.ones(len(runs)), _ASSUMED_NOISE
    # A binary that ran once, or the only known one of its round, fits its run whatever that was like.
    is_known = counts[binary] > 1
    telling = is_known & (np.bincount(turn, is_known)[turn] > 1)
    freedom = telling.sum() - len(set(binary[telling])) - len(set(turn[telling])) + 1
    for _ in range(_SWEEPS):
        weighted = design.T @ sparse.diags_array(weights)
        fit = spsolve((weighted @ design + prior).tocsc(), weighted @ logs)
        residuals = logs - design @ fit
        if freedom >= _LEAST_FREEDOM:
            spread = 1.48 * float(np.median(np.abs(residuals[telling]))) * math.sqrt(telling.sum() / freedom)
            noise = max(_NOISE_FLOOR, spread)
        # Noise only adds time, so it is the slow run of a round that is doubted.
        weights = np.minimum(1, (_OUTLIER * noise / np.maximum(residuals, 1e-12)) ** 2).clip(1e-3)
    own, errors = fit[:count], noise * np.sqrt(1.5 / np.bincount(binary, weights))
    return {str(name): Estimate(float(own[i]), float(errors[i]), int(counts[i])) for i, name in enumerate(binaries)}
