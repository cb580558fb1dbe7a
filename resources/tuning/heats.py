"""Trials on a cluster. Each worker builds a few proposals and times them beside the leader, which makes a heat."""

import functools
import random
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from compilers.llvm.options import Option
from corpus.errors import ProgramError
from learning.tuning.space import Choices
from learning.tuning.trials import BUILD_FAILED, Trial
from resources.lab import Lab
from resources.programs import Program
from resources.tuning.bench import Bench, Rejection
from resources.tuning.builds import Builds, Built, prepare
from timing.process import in_parallel

ROUNDS = 2


@dataclass(frozen=True)
class Course:
    """All that a worker needs to build as this machine does. `models` are policy files."""

    tuning: str
    offered: Mapping[str, Option]
    models: Mapping[tuple[str, ...], bytes]
    hot_files: Sequence[str] | None
    shuffles: bool


def run_heat(
    lab: Lab, program: Program, course: Course, entrants: Sequence[Choices], *, whole: bool, lane: int
) -> list[Trial]:
    """Their `rounds` count from 0."""
    work = functools.partial(_on_worker, course=course, entrants=entrants, whole=whole)
    return lab.cluster.run(lab, program, work, lane=lane)


class _Track:
    def __init__(self, lab: Lab, program: Program, course: Course, cleanup: ExitStack) -> None:
        self.bench, self.chance = Bench(lab, program, cleanup), random.Random(course.tuning)
        self.bench.builder.plain.shuffles = course.shuffles
        self.bench.builder.focus_on(course.hot_files)
        self._builds = Builds(self.bench, prepare(lab, course.models), course.offered)
        self._built: dict[Choices, Built] = {}

    def build(self, entrants: Sequence[Choices], whole: bool) -> dict[Choices, Built | ProgramError]:
        """Only the last heat's builds are kept, since the leaders are all that comes again."""

        def obtain(choices: Choices) -> Built | ProgramError:
            try:
                return self._built.get(choices) or self._builds.build(choices, whole=whole)
            except ProgramError as error:
                return error

        found = dict(zip(entrants, in_parallel(obtain, entrants), strict=True))
        for choices in set(self._built) - set(found):
            self.bench.builder.discard(self._built[choices].linked)
        self._built = {choices: built for choices, built in found.items() if isinstance(built, Built)}
        return found


def _on_worker(lab: Lab, program: Program, course: Course, entrants: Sequence[Choices], whole: bool) -> list[Trial]:
    from resources.cluster.worker import kept

    with kept(course.tuning, functools.partial(_Track, lab, program, course)) as track:
        bench, trials, field = track.bench, {}, {}
        for choices, built in track.build(entrants, whole).items():
            if isinstance(built, ProgramError):
                trials[choices] = Trial(choices, "", BUILD_FAILED, str(built))
            else:
                trials[choices], field[choices] = built.trial(choices, ""), built
        rounds = bench.paired(
            field, lambda c: field[c].side(track.chance.randrange(1, 9)), "train", ROUNDS, track.chance
        )
        for number, found in enumerate(rounds):
            for choices, outcome in found.items():
                trial = trials[choices]
                if isinstance(outcome, Rejection):
                    trial.outcome, trial.cause = outcome.outcome, str(outcome)
                else:
                    trial.rounds.append(number)
                    trial.seconds.append(bench.seconds(outcome, "train"))
    return list(trials.values())
