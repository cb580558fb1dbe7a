"""Sets a tuning up. Where compilers compete, the one whose usual build is best gets the rest of the budget."""

import random
import statistics
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from compilers.bench import Candidate
from compilers.llvm.tuner import ClangTuner
from compilers.subject import Subject
from compilers.tuner import Tuner
from corpus.errors import ProgramError
from timing.outcome import Outcome
from workflows.tuning.clang.setup import ClangSetup
from workflows.tuning.clock import Clock
from workflows.tuning.request import Request
from workflows.tuning.setup import Setup

_ROUNDS, _ROUNDS_SHARE = 6, 0.04
# Changing the compiler must gain this much.
_LEAST_GAIN = 1.01


def setup_of(tuner: Tuner, subject: Subject[Any], request: Request, clock: Clock, cleanup: ExitStack) -> Setup:
    if isinstance(tuner, ClangTuner):
        return ClangSetup(tuner, subject, request, clock, cleanup)
    return Setup(tuner, subject, request, clock, cleanup)


def best_of(own: Setup, others: Sequence[Tuner], cleanup: ExitStack) -> Setup:
    """A later call stays with the compiler that has had the most trials."""
    setups = [own]
    for tuner in others:
        try:
            setups.append(_rival(own, tuner, cleanup))
        except ProgramError as error:
            own.warnings.append(f"{tuner.name} is left out: {error}")
    if len(setups) == 1 or any(setup.race.journal.resumed for setup in setups):
        return max(setups, key=lambda setup: setup.race.journal.resumed)
    costs = _costs(setups)
    best = min(setups, key=lambda setup: costs[setup] * (1 if setup is own else _LEAST_GAIN))
    best.contest = {setup.tuner.name: costs[own] / cost for setup, cost in costs.items()}
    return best


def _rival(own: Setup, tuner: Tuner, cleanup: ExitStack) -> Setup:
    if own.keeps_rounding:
        raise ProgramError("with the program's own flags, it may round differently. --reorder-floats allows that.")
    # A cap is on what the user's own build has.
    request = replace(own.request, max_size=str(own.race.goal.cap)) if own.race.goal.cap else own.request
    setup = setup_of(tuner, own.bench.subject, request, own.race.clock, cleanup)
    for workload, outcome in setup.bench.reference.items():
        if outcome.digest != own.bench.reference[workload].digest:
            raise ProgramError(f"its plain build gives another output for [run] {workload} than {own.tuner.name}'s.")
    setup.own, setup.bench.baseline, setup.race.baseline = own, own.builds.plain.exe, own.race.baseline
    return setup


def _costs(setups: Sequence[Setup]) -> dict[Setup, float]:
    """The seconds or bytes of each one's usual build, or of its plain one if that fails."""
    own, built = setups[0], {}
    for setup in setups:
        setup.profile()
        usual = setup.race.build({setup.usual(): "usual"}, whole=True)
        built[setup] = setup.race.built[usual[0].choices] if usual else setup.builds.plain
    if own.race.goal.objective == "size":
        return {setup: made.code_bytes for setup, made in built.items()}
    affordable = int(_ROUNDS_SHARE * own.race.clock.budget / len(setups) / own.bench.wall("train"))
    seconds: dict[Setup, list[float]] = {setup: [] for setup in setups}

    def side(setup: Setup) -> Candidate:
        return Candidate(built[setup].exe, built[setup].env)

    chance = random.Random(own.bench.subject.timer.seed)
    for outcomes in own.bench.paired(setups, side, "train", min(max(affordable, 2), _ROUNDS), chance):
        for setup, outcome in outcomes.items():
            # A build that is rejected is worth what the plain one is.
            run = outcome if isinstance(outcome, Outcome) else setup.bench.reference["train"]
            seconds[setup].append(own.bench.seconds(run, "train"))
    return {setup: statistics.geometric_mean(times) for setup, times in seconds.items()}
