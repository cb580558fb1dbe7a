"""All that comes before the search: the plain build, the space, the program's description and the prior."""

import functools
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from compilers.llvm import offering, options, pgo, system
from compilers.llvm.builds import Variant
from compilers.llvm.recipes import Parts
from compilers.llvm.subject import LlvmSubject
from corpus.errors import ProgramError
from learning.tuning.effects import Belief, Prior
from learning.tuning.focus import Focus
from learning.tuning.proposals import prediction
from learning.tuning.ranking import Objective
from learning.tuning.space import CALLS, FORKS, LAYOUT, PLAIN, Choices, Site
from timing.opened import opened_during
from timing.process import in_parallel
from warehouse.files import replacing
from workflows.tuning import characterise, knowledge
from workflows.tuning.bench import Bench, Candidate, Rejection
from workflows.tuning.builds import IN_CONTEXT, PGO, PROFILING, Builds, Built, model_files
from workflows.tuning.characterise import Description
from workflows.tuning.clock import Clock
from workflows.tuning.race import Race
from workflows.tuning.remote_rounds import BuildSettings
from workflows.tuning.request import Request, is_portable, space_of

# What an engineer would try first, as far as the space has it.
_USUAL: dict[Objective, dict[str, str]] = {
    "time": {"level": "O3", PGO: "on", "lto": "full", "selects": "stock"},
    "size": {"level": "Oz", "lto": "full", "dead-code": "folded"},
}
_NEIGHBOURS = 2
# A tuning is lean if its budget holds fewer plain builds than this, and one takes at least so long.
_AMPLE_BUILDS, SLOW_BUILD_SECONDS = 60, 3
# They are so seldom tried for speed that one lucky trial would otherwise recommend them.
_SLOW_LEVELS = {"level=Os": Belief(-0.1, 0.05), "level=Oz": Belief(-0.25, 0.1)}
_MUCH_ALLOCATING = 0.08
_SETTLED_BELIEF = Belief(0.003, 0.005)


class Setup:
    """Making one builds and runs the plain program. A short budget may not reach `profile` and `describe`."""

    def __init__(self, subject: LlvmSubject, request: Request, parts: Parts, clock: Clock, cleanup: ExitStack) -> None:
        is_described = characterise.description_file(subject, profiled=True).exists()
        ahead = None if is_described or PGO in request.without else PROFILING
        self._request, self.bench = request, Bench(subject, cleanup, ahead)
        bench, toolchain = self.bench, subject.compiler.toolchain
        goal = request.goal(bench.builder.plain.code_bytes)
        self.warnings = bench.judge_workloads() if goal.objective == "time" else []
        self.offered = offering.offered(toolchain, request.opted_in, bench.builder.flags, bench.symbols)
        if models := self.offered.get("models"):
            built = {value: s for value, s in models.values.items() if tuple(s.models) in parts.models}
            self.offered["models"] = replace(models, values=built)
        self.without, self._keeps_rounding = list(request.without), False
        if options.OPENMP in bench.symbols and system.borrowed_openmp(toolchain.drivers):
            self.warnings.append(
                "programs that clang builds with OpenMP need LLVM's OpenMP runtime, which this machine lacks. Before"
                f" you build with the tuned folder, install {system.OPENMP_PACKAGES}, and run `forkwise doctor`."
            )
        self.local: dict[str, Belief] = {}
        self.description = Description({}, "none", [], 2 * bench.build_seconds)
        self.stale = 0
        self._knowledge = knowledge.everything(subject.store)
        self.settled = knowledge.settled_actions(self._knowledge, subject.program.name)
        self._focus = functools.cache(self._focused)
        priors: dict[Objective, Prior] = {name: functools.partial(self.prior, name) for name in _USUAL}
        space = space_of(self.offered, self.without)
        self.race = Race(bench, Builds(bench, parts, self.offered), clock, goal, space, priors)
        is_slow = bench.build_seconds >= max(SLOW_BUILD_SECONDS, clock.budget / _AMPLE_BUILDS)
        self.race.builds.is_lean = is_slow and not goal.needs_sizes and clock.budget > 0
        self.plan: dict[str, float] | None = None
        self.own_build = offering.own_build(bench.builder.units, bench.builder.flags)
        if not self.own_build["level"] and bench.builder.units:
            self.warnings.append(
                "the plain build has no -O option, so any gain is over unoptimised code. If that is not your release"
                ' build, select that in [build], or add flags = ["-O2"].'
            )
        for trial in list(self.race.journal.trials.values()):
            self._offer(trial.choices)
        if flag := offering.reordering_flag(bench.builder.flags, request.opted_in):
            self._keep_rounding(flag)
        self.ready_at = clock.now

    def profile(self) -> Path | None:
        """The profile of the training workload, if the space has profiles and one can be made."""
        race, bench = self.race, self.bench
        self.warnings += bench.try_layouts()
        if PGO in race.space.values:
            try:
                if not pgo.is_available(bench.subject.compiler.toolchain):
                    raise ProgramError("this clang lacks llvm-profdata or compiler-rt's profile library.")
                return race.builds.recipe(race.space.of(_USUAL["time"]), whole=True).profile
            except ProgramError as error:
                self.warnings.append(f"profiles are left out: {error}")
                race.narrow(lambda name, _: name != PGO)
        return None

    def describe(self) -> None:
        race, bench = self.race, self.bench
        file = characterise.description_file(bench.subject, profiled=PGO in race.space.values)
        try:
            self.description = Description(**json.loads(file.read_text()))
        except (OSError, ValueError, TypeError):
            built, _ = in_parallel(lambda work: work(), [self._logged_build, self._first_guess])
            if not built:
                return
            self.description = characterise.describe_program(bench, built)
            with replacing(file) as draft:
                draft.write_text(json.dumps(vars(self.description)))
        if self.description.reordering and not self._request.reorder_floats and not self._keeps_rounding:
            self._keep_rounding(f"a pragma in {self.description.reordering[0]}")
        if bench.program.manifest.build.command or race.builds.is_lean or self.pgo_lto():
            # Only a whole build shows whether the command allows these, and can be delivered if no later one is ready.
            race.pinned |= {trial.choices for trial in race.build({self.usual(): "usual"}, whole=True)}
        characterise.store_description(bench, self.description)
        self._suggest_allocator()
        self._focus.cache_clear()
        race.offer({})
        if not race.goal.needs_sizes:
            self._leave_cold_files_plain(self.description.hot_files)
        if bench.subject.workers.take(bench.program):
            hot = self.description.hot_files if bench.builder.hot_share < 1 else None
            models = model_files() if "models" in race.space.values else {}
            shuffles = bench.builder.plain.shuffles
            race.remote = BuildSettings(race.journal.tuning, self.offered, models, hot, shuffles, race.builds.is_lean)
            if race.goal.objective == "size" and CALLS not in self.without:
                self.without.append(CALLS)
                race.narrow(lambda name, _: name != CALLS)
                self.warnings.append("the search of inlining decisions is left out, since it cannot use a cluster.")

    def _suggest_allocator(self) -> None:
        share = self.description.features.get("allocator_share", 0) ** 2
        is_open = "heap" in self.race.space.values and "mimalloc" not in self.offered["heap"].values
        if share >= _MUCH_ALLOCATING and is_open and self.race.goal.objective == "time" and not self._request.portable:
            self.warnings.append(
                f"{share:.0%} of the time goes into malloc and free. --allow heap=mimalloc tries another allocator."
            )

    def _keep_rounding(self, cause: str) -> None:
        def keeps(name: str, _: str) -> bool:
            return name in self.offered and not (self.offered[name].moves_floats and not self.offered[name].opt_in)

        self.without.append(FORKS)
        self._keeps_rounding = True
        self.race.narrow(keeps)
        self.warnings.append(
            f"{cause} lets any change of the code change its rounding. The choices that reorder arithmetic, such as"
            " versions and vectorisation, are left out. --reorder-floats allows them."
        )

    def _logged_build(self) -> Built | None:
        """The usual build, or the nearest to it that works."""
        race, failures = self.race, dict[Choices, ProgramError]()
        usual = race.space.of(_USUAL["time"])
        for choices in dict.fromkeys([usual, without_lto := race.space.changed(usual, "lto", None), PLAIN]):
            try:
                built = race.builds.build(choices, whole=True, logged=True)
            except ProgramError as error:
                failures[choices] = error
                continue
            if failures and choices == without_lto:
                race.leave_out("lto", dict(usual)["lto"], failures[usual])
            if choices:
                race.enter(choices, "usual", built)
            return built
        return None

    def _first_guess(self) -> None:
        """What helps programs in general. Without a budget, only the prediction for this one is built."""
        if self.race.clock.budget and not self.race.builds.is_lean:
            self.race.build({self.predicted(): "first guess"}, whole=True)

    def _leave_cold_files_plain(self, hot: Sequence[str]) -> None:
        builder = self.bench.builder
        builder.focus_on(hot)
        if builder.hot_share < 1 and self.bench.program.manifest.build.command:
            # The command may do more to its objects than link them. Then it has to run for every trial.
            try:
                replayed = builder.build(builder.new_folder(), Variant("replayed"), None, whole=False)
                # A program may name its library by a path into the plain build, and would never get a trial's.
                _, stale = opened_during(lambda: self.bench.run(Candidate(replayed.exe), "train"), builder.relinked())
                if stale or (stale is None and self.bench.program.manifest.build.library):
                    builder.focus_on(None)
            except (ProgramError, Rejection):
                builder.focus_on(None)

    def carried_over(self, earlier: Mapping[str, str], texts: Sequence[str]) -> Choices:
        """An earlier winner's choices without those that edits have made stale, which are counted."""
        for text in texts:
            self.race.builds.store_text(text)
        self._offer(tuple(earlier.items()))
        choices = self.race.space.of(earlier)
        if not (sites := {name for name, _ in choices if Site.named(name)}):
            return choices
        try:
            log = self.race.builds.build(choices, whole=True, logged=True).log()
        except ProgramError:
            log = []
        stale = sites - {name for record in log for name in record["applied"]}
        self.stale = len(stale)
        return tuple(choice for choice in choices if choice[0] not in stale)

    def allows(self, choices: Choices) -> bool:
        self._offer(choices)
        if not self.race.space.holds(choices):
            return False
        return not self._request.portable or all(is_portable(*choice) for choice in choices)

    def usual(self) -> Choices:
        return self.race.space.of(_USUAL[self.race.goal.objective])

    def pgo_lto(self) -> Choices:
        """The build that a winner for speed must not lose to, with as much of the two as the space has."""
        usual = self.usual()
        return usual if self.race.goal.objective == "time" and {PGO, "lto"} & dict(usual).keys() else PLAIN

    def predicted(self) -> Choices:
        choices = prediction(self.race.ranking) or self.usual()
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
            yield race.space.of(_USUAL["size"]), "usual"
        for choices in self._focus(objective).winners()[:_NEIGHBOURS]:
            yield self._affordable(choices), "neighbour"
        if settled := self._offer(tuple(self.settled.items())):
            self.local |= {f"{name}={action}": _SETTLED_BELIEF for name, action in settled.items()}
            yield race.space.of(dict(earlier or race.ranking.leader.choices) | settled), "feedback"

    def neighbours(self) -> list[str]:
        return list(dict.fromkeys(known.program for known in self._focus(self.race.goal.objective).neighbours()))

    def _offer(self, choices: Choices) -> dict[str, str]:
        """Let the search use those that are decisions at sites or stored texts, as far as the user allows them."""
        allowed = {
            name: value
            for name, value in choices
            if (Site.named(name) and FORKS not in self.without and (self._request.adapt or "," not in value))
            or (name in (CALLS, LAYOUT) and name not in self.without and self.race.builds.text_file(value).exists())
        }
        self.race.offer(allowed)
        return allowed

    def _focused(self, objective: Objective) -> Focus:
        known, use = knowledge.known_programs(self._knowledge, objective), self._request.knowledge
        group = self.bench.program.manifest.learning.group
        known = [program for program in known if use == "all" or (use == "others" and program.group != group)]
        return Focus(known, self.description.features)

    def prior(self, objective: Objective, term: str) -> Belief:
        return (objective == "time" and (self.local | _SLOW_LEVELS).get(term)) or self._focus(objective).prior(term)
