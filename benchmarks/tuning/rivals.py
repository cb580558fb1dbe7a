"""OpenTuner and random search over the same whole-program space. Each guess costs a build and a run."""

import argparse
import math
import random
import tempfile
from collections.abc import Callable
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.tuning.programs import set_up
from compilers.bench import Rejection
from compilers.builder import Built
from corpus.errors import ProgramError
from learning.tuning.space import MAX_PASSES, PASSES, PLAIN, Choices, Site, Space
from timing.cores import CORES
from timing.process import in_parallel

_UNSET = "-"
# A guess, and what to call with its seconds.
Guess = tuple[Choices, Callable[[float], object]]
Searcher = Callable[[Space], Callable[[], Guess | None]]


def at_random(space: Space) -> Callable[[], Guess | None]:
    chance = random.Random(0)
    return lambda: (space.of(space.sample(chance)), lambda _: None)


def opentuner(space: Space) -> Callable[[], Guess | None]:
    """Its default ensemble of techniques, which starts from the plain build."""
    import opentuner
    from opentuner.api import TuningRunManager
    from opentuner.measurement.interface import DefaultMeasurementInterface
    from opentuner.resultsdb.models import Result
    from opentuner.search.manipulator import ConfigurationManipulator, EnumParameter

    slots = [f"pass{index}" for index in range(MAX_PASSES)]
    knobs = {**space.values, **dict.fromkeys(slots, space.passes)}
    manipulator = ConfigurationManipulator([EnumParameter(name, [_UNSET, *values]) for name, values in knobs.items()])
    words = ["--database", "sqlite://", "--quiet", "--no-dups", "--parallelism", str(len(CORES))]
    arguments = argparse.ArgumentParser(parents=opentuner.argparsers()).parse_args(words)
    interface = DefaultMeasurementInterface(args=arguments, manipulator=manipulator)
    interface.seed_configurations = lambda: [dict.fromkeys(knobs, _UNSET)]
    random.seed(0)
    manager = TuningRunManager(interface, arguments)

    def guess() -> Guess | None:
        if not (desired := manager.get_next_desired_result()):
            return None
        chosen = {name: value for name, value in desired.configuration.data.items() if value != _UNSET}
        sequence = ",".join(chosen[slot] for slot in slots if slot in chosen)

        def report(seconds: float) -> None:
            manager.report_result(desired, Result(time=seconds, state="OK" if seconds < math.inf else "ERROR"))

        return space.of(chosen | {PASSES: sequence}), report

    return guess


def search(searcher: Searcher, manifest: Path, budget: float) -> list[dict[str, Any]]:
    """After each guess but the plain build, the time so far and the choices with the fastest run."""
    history: list[dict[str, Any]] = []
    with set_up(manifest, budget) as setup, tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        bench, race = setup.bench, setup.race
        # The warehouse may offer what a tuning's forks found.
        space = replace(race.space, values={name: v for name, v in race.space.values.items() if not Site.named(name)})
        guess, best = searcher(space), (bench.seconds(bench.reference["train"], "train"), PLAIN)

        def build(choices: Choices) -> Built | None:
            try:
                return setup.builds.build(choices, whole=True)
            except ProgramError:
                return None

        with race.clock.phase(budget):
            while race.clock.now < race.clock.end:
                batch = [found for _ in CORES if (found := guess())]
                for (choices, report), built in zip(batch, in_parallel(build, (c for c, _ in batch)), strict=True):
                    try:
                        seconds = bench.seconds(bench.run(built.candidate(), "train"), "train") if built else math.inf
                    except Rejection:
                        seconds = math.inf
                    report(seconds)
                    best = min(best, (seconds, choices))
                    if choices:
                        history.append({"seconds": race.clock.now, "leader": dict(best[1])})
    return history or [{"seconds": budget, "leader": {}}]
