"""All that comes before the search: the plain build, the space, the program's description and the prior."""

import functools
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from compilers.builder import Builder, Built, Description
from compilers.options import IN_CONTEXT, LTO, PGO
from compilers.subject import Subject
from compilers.tuner import Tuner
from corpus.errors import ProgramError
from learning.tuning.effects import Belief, Prior
from learning.tuning.focus import Focus, uninformed
from learning.tuning.proposals import prediction
from learning.tuning.ranking import Measure
from learning.tuning.space import FORKS, PLAIN, Choices
from learning.tuning.trials import Trial
from timing.process import in_parallel
from warehouse.files import replacing
from workflows.tuning import characterise, knowledge
from workflows.tuning.clock import Clock
from workflows.tuning.journal import Journal
from workflows.tuning.race import Race
from workflows.tuning.request import Request, space_of

if TYPE_CHECKING:
    from workflows.tuning.search import Search

_MEASURES: tuple[Measure, ...] = ("time", "size", "memory")
_NEIGHBOURS = 2
# A tuning is lean if its budget holds fewer plain builds than this, and one takes at least so long.
_AMPLE_BUILDS, SLOW_BUILD_SECONDS = 60, 3
_MUCH_ALLOCATING = 0.08


class Setup:
    """Making one builds and runs the plain program. A short budget may not reach `profile` and `describe`.

    `own` is the setup of the program's own compiler, which is another one only where compilers compete.
    """

    def __init__(self, tuner: Tuner, subject: Subject[Any], request: Request, clock: Clock, cleanup: ExitStack) -> None:
        is_described = characterise.description_file(subject, tuner, profiled=True).exists()
        self.builds: Builder[Any] = tuner.builder(
            subject, cleanup, will_profile=not (is_described or PGO in request.without)
        )
        self.tuner, self.request, self.bench, self.own = tuner, request, self.builds.bench, self
        plain: Built = self.builds.plain
        self.warnings = self.bench.judge_workloads() if request.objective == "time" else []
        self.warnings += self.builds.warnings
        goal = request.goal(plain.code_bytes, self.bench.plain_peak(), tuner.most_memory)
        self.without, self.keeps_rounding = list(request.without), False
        # What is believed of this program alone.
        self.local = {term: Belief(*belief) for term, belief in tuner.beliefs.items()}
        self.description = Description({}, "none", [], 2 * plain.seconds)
        self.stale = 0
        self._knowledge = knowledge.everything(subject.store)
        self._focus = functools.cache(self._focused)
        priors: dict[Measure, Prior] = {name: functools.partial(self.prior, name) for name in _MEASURES}
        space = space_of(tuner, self.builds.offered, self.without)
        self.race = Race(self.builds, Journal(subject, tuner.toolchain.name, goal), clock, goal, space, priors)
        is_slow = plain.seconds >= max(SLOW_BUILD_SECONDS, clock.budget / _AMPLE_BUILDS)
        self.builds.is_lean = is_slow and not goal.needs_sizes and clock.budget > 0
        self.plan: dict[str, float] | None = None
        # How much better than the own compiler's each compiler's usual build was.
        self.contest: dict[str, float] | None = None
        if flag := self.builds.reordering_flag:
            self._keep_rounding(flag)
        self.ready_at = clock.now

    def profile(self) -> Path | None:
        """The profile of the training workload, if the space has profiles and one can be made."""
        if PGO in self.race.space.values:
            try:
                return self.builds.profile(self.race.space.of(self.tuner.usual["time"]))
            except ProgramError as error:
                self.warnings.append(f"profiles are left out: {error}")
                self.race.narrow(lambda name, _: name != PGO)
        return None

    def describe(self) -> None:
        race, bench = self.race, self.bench
        file = characterise.description_file(bench.subject, self.tuner, profiled=PGO in race.space.values)
        try:
            self.description = Description(**json.loads(file.read_text()))
        except (OSError, ValueError, TypeError):
            found, _ = in_parallel(lambda work: work(), [self._described_build, self._first_guess])
            if not found:
                return
            self.description = characterise.describe_program(self.tuner, bench, self.builds.describe(*found))
            with replacing(file) as draft:
                draft.write_text(json.dumps(vars(self.description)))
        if self.description.reordering and not self.request.reorder_floats and not self.keeps_rounding:
            self._keep_rounding(f"a pragma in {self.description.reordering[0]}")
        if bench.program.manifest.build.command or self.builds.is_lean or self.pgo_lto():
            # Only a whole build shows whether the command allows these, and can be delivered if no later one is ready.
            race.pinned |= {trial.choices for trial in race.build({self.usual(): "usual"}, whole=True)}
        characterise.store_description(bench, self.description)
        self._suggest_allocator()
        self._focus.cache_clear()
        known = set(self.builds.offered)
        self.builds.focus_on(self.description, needs_sizes=race.goal.needs_sizes)
        local = {name: option for name, option in self.builds.offered.items() if name not in known}
        race.extend(space_of(self.tuner, local, self.without).narrowed(self._may_round))
        if bench.subject.workers.take(bench.program):
            self._use_workers()

    def _use_workers(self) -> None:
        self.warnings.append(f"trials with {self.tuner.name} cannot use a cluster, so they run on this machine.")

    def _suggest_allocator(self) -> None:
        share = self.description.features.get("allocator_share", 0) ** 2
        is_open = "heap" in self.race.space.values and "mimalloc" not in self.builds.offered["heap"].values
        if share >= _MUCH_ALLOCATING and is_open and self.race.goal.objective == "time" and not self.request.portable:
            self.warnings.append(
                f"{share:.0%} of the time goes into malloc and free. --allow heap=mimalloc tries another allocator."
            )

    def _may_round(self, name: str, _: str) -> bool:
        option = self.builds.offered.get(name)
        return not self.keeps_rounding or bool(option and not (option.moves_floats and not option.opt_in))

    def _keep_rounding(self, cause: str) -> None:
        self.without.append(FORKS)
        self.keeps_rounding = True
        self.race.narrow(self._may_round)
        self.warnings.append(
            f"{cause} lets any change of the code change its rounding. The choices that reorder arithmetic, such as"
            " versions and vectorisation, are left out. --reorder-floats allows them."
        )

    def _described_build(self) -> tuple[Built, Choices] | None:
        """The usual build, or the nearest to it that works."""
        race, failures = self.race, dict[Choices, ProgramError]()
        usual = race.space.of(self.tuner.usual["time"])
        for choices in dict.fromkeys([usual, without_lto := race.space.changed(usual, LTO, None), PLAIN]):
            try:
                built = self.builds.build_to_describe(choices, race.built.get(choices))
            except ProgramError as error:
                failures[choices] = error
                continue
            if failures and choices == without_lto:
                race.leave_out(LTO, dict(usual)[LTO], failures[usual])
            if choices:
                race.enter(choices, "usual", built)
            return built, choices
        return None

    def _first_guess(self) -> None:
        """What helps programs in general. Without a budget, only the prediction for this one is built."""
        if self.race.clock.budget and not self.builds.is_lean:
            self.race.build({self.predicted(): "first guess"}, whole=True)

    def carried_over(self, earlier: Mapping[str, str], texts: Sequence[str]) -> Choices:
        """An earlier winner's choices, as far as they still apply. `texts` are its folder's."""
        return self.race.space.of(earlier)

    def allows(self, choices: Choices) -> bool:
        is_portable = all(self.is_portable(*choice) for choice in choices)
        return self.race.space.holds(choices) and (is_portable or not self.request.portable)

    def is_portable(self, name: str, value: str) -> bool:
        if option := self.builds.offered.get(name):
            return value in option.values and option.values[value].is_portable
        return name in self.tuner.stages and self.tuner.stages[name].is_portable

    def usual(self) -> Choices:
        return self.race.space.of(self.tuner.usual[self.race.goal.objective])

    def pgo_lto(self) -> Choices:
        """The build that a winner for speed must not lose to, with as much of the two as the space has."""
        usual = self.usual()
        return usual if self.race.goal.objective == "time" and {PGO, LTO} & dict(usual).keys() else PLAIN

    def predicted(self) -> Choices:
        choices = prediction(self.race.ranking, self.pgo_lto()) or self.usual()
        return self._affordable(choices) if self.race.clock.budget else choices

    def _affordable(self, choices: Choices) -> Choices:
        """A profile in context would double the cost of all builds that start from this one."""
        return self.race.space.of({name: "on" if value == IN_CONTEXT else value for name, value in choices})

    def seeds(self, earlier: Choices) -> Iterator[tuple[Choices, str]]:
        race, objective = self.race, self.race.goal.objective
        yield earlier, "earlier winner"
        yield self.usual(), "usual"
        yield self.predicted(), "predicted"
        if race.goal.cap:
            yield race.space.of(self.tuner.usual["size"]), "usual"
        for choices in self._focus(objective).winners()[:_NEIGHBOURS]:
            yield self._affordable(choices), "neighbour"

    def search_at_sites(self) -> Callable[["Search"], None] | None:
        """The stage that finds decisions for single loops, functions or calls, if the compiler has one."""
        return None

    def placing(self) -> Callable[[Trial, int], Choices | None] | None:
        """The stage that tries so many orders of a build's hot functions, if the compiler has one."""
        return None

    def neighbours(self) -> list[str]:
        return list(dict.fromkeys(known.program for known in self._focus(self.race.goal.objective).neighbours()))

    def _focused(self, measure: Measure) -> Focus:
        known, use = knowledge.known_programs(self._knowledge, measure, self.tuner.family), self.request.knowledge
        group = self.bench.program.manifest.learning.group
        known = [program for program in known if use == "all" or (use == "others" and program.group != group)]
        return Focus(known, self.description.features, self._uninformed)

    def _uninformed(self, term: str) -> Belief:
        option = self.tuner.options.get(term.partition("=")[0])
        return Belief(0, option.effect) if option and option.effect else uninformed(term)

    def prior(self, measure: Measure, term: str) -> Belief:
        return (measure == "time" and self.local.get(term)) or self._focus(measure).prior(term)
