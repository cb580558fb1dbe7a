"""What a tuning with clang adds: decisions at sites, orders of functions, and trials on a cluster."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from compilers.llvm.bench import ClangBench
from compilers.llvm.builder import ClangBuilder
from compilers.llvm.tuner import ClangTuner
from compilers.subject import Subject
from corpus.errors import ProgramError
from learning.tuning.effects import Belief
from learning.tuning.space import CALLS, FORKS, LAYOUT, Choices, Site
from learning.tuning.trials import Trial
from workflows.tuning import knowledge
from workflows.tuning.clang import at_sites, placing
from workflows.tuning.clang.remote_rounds import BuildSettings, run_rounds
from workflows.tuning.clock import Clock
from workflows.tuning.request import Request
from workflows.tuning.search import Search
from workflows.tuning.setup import Setup

_SETTLED_BELIEF = Belief(0.003, 0.005)


class ClangSetup(Setup):
    tuner: ClangTuner
    builds: ClangBuilder
    bench: ClangBench

    def __init__(
        self, tuner: ClangTuner, subject: Subject[Any], request: Request, clock: Clock, cleanup: ExitStack
    ) -> None:
        super().__init__(tuner, subject, request, clock, cleanup)
        self._settled = knowledge.settled_actions(self._knowledge, subject.program.name)
        self._has_tried_layouts = False
        for trial in list(self.race.journal.trials.values()):
            self._offer(trial.choices)

    def profile(self) -> Path | None:
        if not self._has_tried_layouts:
            self.warnings += self.bench.try_layouts()
            self._has_tried_layouts = True
        return super().profile()

    def _use_workers(self) -> None:
        race, builder = self.race, self.bench.builder
        hot = self.description.hot_files if builder.hot_share < 1 else None
        models = self.tuner.models if "models" in race.space.values else {}
        built_as = self.builds.offered, models, hot, builder.plain.shuffles, self.builds.is_lean
        race.remote = functools.partial(run_rounds, self.bench.subject, BuildSettings(race.journal.tuning, *built_as))
        if race.goal.objective == "size" and CALLS not in self.without:
            self.without.append(CALLS)
            race.narrow(lambda name, _: name != CALLS)
            self.warnings.append("the search of inlining decisions is left out, since it cannot use a cluster.")

    def carried_over(self, earlier: Mapping[str, str], texts: Sequence[str]) -> Choices:
        """The decisions that edits have made stale are counted."""
        for text in texts:
            self.builds.store_text(text)
        self._offer(tuple(earlier.items()))
        choices = self.race.space.of(earlier)
        if not (sites := {name for name, _ in choices if Site.named(name)}):
            return choices
        try:
            stale = sites - self.builds.build(choices, whole=True, logged=True).applied()
        except ProgramError:
            stale = sites
        self.stale = len(stale)
        return tuple(choice for choice in choices if choice[0] not in stale)

    def allows(self, choices: Choices) -> bool:
        self._offer(choices)
        return super().allows(choices)

    def seeds(self, earlier: Choices) -> Iterator[tuple[Choices, str]]:
        yield from super().seeds(earlier)
        if settled := self._offer(tuple(self._settled.items())):
            self.local |= {f"{name}={action}": _SETTLED_BELIEF for name, action in settled.items()}
            yield self.race.space.of(dict(earlier or self.race.ranking.leader.choices) | settled), "feedback"

    def search_at_sites(self) -> Callable[[Search], None] | None:
        if self.race.goal.objective == "size":
            return None if CALLS in self.without else functools.partial(at_sites.search_calls, self.builds)
        forking = functools.partial(at_sites.fork, self.builds, self.local, self.request.adapt, self._settled)
        return None if FORKS in self.without else forking

    def placing(self) -> Callable[[Trial, int], Choices | None] | None:
        places = LAYOUT not in self.without and self.bench.builder.plain.shuffles
        return functools.partial(placing.placed, self.race, self.builds) if places else None

    def _offer(self, choices: Choices) -> dict[str, str]:
        """Let the search use those that are decisions at sites or stored texts, as far as the user allows them."""
        allowed = {
            name: value
            for name, value in choices
            if (Site.named(name) and FORKS not in self.without and (self.request.adapt or "," not in value))
            or (name in (CALLS, LAYOUT) and name not in self.without and self.builds.text_file(value).exists())
        }
        self.race.offer(allowed)
        return allowed
