"""Trials on a cluster. Each worker builds a few proposals, and times them beside the leader in a few rounds."""

import functools
import random
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from compilers.bench import Rejection
from compilers.llvm.bench import ClangBench
from compilers.llvm.builder import ClangBuilder, ClangBuilt
from compilers.llvm.subject import LlvmSubject
from compilers.llvm.tuner import parts_of
from compilers.options import Option
from compilers.tuner import Wishes
from corpus.errors import ProgramError
from learning.tuning.space import Choices
from learning.tuning.trials import BUILD_FAILED, Trial
from timing.process import in_parallel
from workflows.remote import kept
from workflows.tuning.race import REMOTE_ROUNDS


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
    subject: LlvmSubject, remote: BuildSettings, candidates: Sequence[Choices], whole: bool, worker: int
) -> list[Trial]:
    work = functools.partial(_on_worker, remote=remote, candidates=candidates, whole=whole)
    return subject.on_worker(work, affinity=worker)


class _WorkerBuilds:
    def __init__(self, subject: LlvmSubject, remote: BuildSettings, cleanup: ExitStack) -> None:
        self.bench, self.chance = ClangBench(subject, cleanup), random.Random(remote.tuning)
        self.bench.builder.plain.shuffles = remote.shuffles
        self.bench.builder.focus_on(remote.hot_files)
        self._builds = ClangBuilder(self.bench, parts_of(subject.compiler, remote.models), Wishes())
        self._builds.offered, self._builds.is_lean = dict(remote.offered), remote.is_lean
        self._built: dict[Choices, ClangBuilt] = {}

    def build(self, candidates: Sequence[Choices], whole: bool) -> dict[Choices, ClangBuilt | ProgramError]:
        """Only the last task's builds are kept, since the leaders are all that comes again."""

        def obtain(choices: Choices) -> ClangBuilt | ProgramError:
            try:
                return self._built.get(choices) or self._builds.build(choices, whole=whole)
            except ProgramError as error:
                return error

        found = dict(zip(candidates, in_parallel(obtain, candidates), strict=True))
        for choices in set(self._built) - set(found):
            self.bench.builder.discard(self._built[choices].linked)
        self._built = {choices: built for choices, built in found.items() if isinstance(built, ClangBuilt)}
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
            running,
            lambda c: running[c].quick_candidate(builds.chance.randrange(1, 9)),
            "train",
            REMOTE_ROUNDS,
            builds.chance,
        )
        for number, found in enumerate(rounds):
            for choices, outcome in found.items():
                trial = trials[choices]
                if isinstance(outcome, Rejection):
                    trial.outcome, trial.cause = outcome.outcome, str(outcome)
                else:
                    bench.note(trial, number, outcome)
    return list(trials.values())
