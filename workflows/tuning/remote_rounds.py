"""Trials on a cluster. Each worker builds a few proposals, and times them beside the leader in a few rounds."""

import functools
import random
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from compilers.llvm.options import Option
from compilers.llvm.subject import LlvmSubject
from corpus.errors import ProgramError
from learning.tuning.space import Choices
from learning.tuning.trials import BUILD_FAILED, Trial
from timing.process import in_parallel
from workflows.remote import kept
from workflows.tuning.bench import Bench, Rejection
from workflows.tuning.builds import Builds, Built, prepare

ROUNDS = 2


@dataclass(frozen=True)
class BuildSettings:
    """All that a worker needs to build as this machine does. `models` are policy files."""

    tuning: str
    offered: Mapping[str, Option]
    models: Mapping[tuple[str, ...], bytes]
    hot_files: Sequence[str] | None
    shuffles: bool
    is_lean: bool


def run_rounds(
    subject: LlvmSubject, remote: BuildSettings, candidates: Sequence[Choices], *, whole: bool, worker: int
) -> list[Trial]:
    """Their `rounds` count from 0."""
    work = functools.partial(_on_worker, remote=remote, candidates=candidates, whole=whole)
    return subject.on_worker(work, affinity=worker)


class _WorkerBuilds:
    def __init__(self, subject: LlvmSubject, remote: BuildSettings, cleanup: ExitStack) -> None:
        self.bench, self.chance = Bench(subject, cleanup), random.Random(remote.tuning)
        self.bench.builder.plain.shuffles = remote.shuffles
        self.bench.builder.focus_on(remote.hot_files)
        self._builds = Builds(self.bench, prepare(subject.compiler, remote.models), remote.offered)
        self._builds.is_lean = remote.is_lean
        self._built: dict[Choices, Built] = {}

    def build(self, candidates: Sequence[Choices], whole: bool) -> dict[Choices, Built | ProgramError]:
        """Only the last task's builds are kept, since the leaders are all that comes again."""

        def obtain(choices: Choices) -> Built | ProgramError:
            try:
                return self._built.get(choices) or self._builds.build(choices, whole=whole)
            except ProgramError as error:
                return error

        found = dict(zip(candidates, in_parallel(obtain, candidates), strict=True))
        for choices in set(self._built) - set(found):
            self.bench.builder.discard(self._built[choices].linked)
        self._built = {choices: built for choices, built in found.items() if isinstance(built, Built)}
        return found


def _on_worker(subject: LlvmSubject, remote: BuildSettings, candidates: Sequence[Choices], whole: bool) -> list[Trial]:
    with kept(remote.tuning, functools.partial(_WorkerBuilds, subject, remote)) as builds:
        bench, trials, running = builds.bench, {}, {}
        for choices, built in builds.build(candidates, whole).items():
            if isinstance(built, ProgramError):
                trials[choices] = Trial(choices, "", BUILD_FAILED, str(built))
            else:
                trials[choices], running[choices] = built.trial(choices, ""), built
        rounds = bench.paired(
            running, lambda c: running[c].quick_candidate(builds.chance.randrange(1, 9)), "train", ROUNDS, builds.chance
        )
        for number, found in enumerate(rounds):
            for choices, outcome in found.items():
                trial = trials[choices]
                if isinstance(outcome, Rejection):
                    trial.outcome, trial.cause = outcome.outcome, str(outcome)
                else:
                    bench.note(trial, number, outcome)
    return list(trials.values())
