"""The controller: it divides the budget among the strategies, and leaves enough to confirm the winner."""

import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np

from compilers.llvm.inlining import answers_text
from compilers.timer.timings import TimingsError
from corpus.errors import ProgramError
from learning.tuning.effects import Belief
from learning.tuning.finalists import thinned
from learning.tuning.proposals import EARLY_TRIALS, propose
from learning.tuning.space import CALLS, LAYOUT, Choices, Site, Space, terms
from timing.cores import CORES
from workflows.tuning import confirm, forks, placing
from workflows.tuning.bench import Rejection
from workflows.tuning.builds import IN_CONTEXT, PGO
from workflows.tuning.finals import FinalsPlan
from workflows.tuning.forked_builds import ForkedBuilds
from workflows.tuning.race import Race

Proposals = Iterable[tuple[Choices, str]]

# Shares of the time for searching: when forking starts, the most that it gets, and the most for dropping choices.
_FORKS_AT, _FORKS_SHARE, _SIMPLIFYING_SHARE = 0.45, 0.3, 0.25
# So many builds leave out several of the leader's choices at once.
_THINNED = 6
# The same for the search of the inliner's answers, which takes the place of forks where size counts.
_CALLS_AT, _CALLS_SHARE = 0.3, 0.55
# What forking costs, in ordinary builds and as a multiple of a run.
_FORKING_BUILDS, _FORKED_SLOWDOWN = 3, 1.5
# The most finalists beside PGO with LTO and the most rounds of them, and the shares of the budget for each.
_FINALISTS, _FINAL_ROUNDS, _FINAL_BUILDS_SHARE, _FINAL_ROUNDS_SHARE = 3, 8, 0.08, 0.08
# The share of the budget for orders of the hot functions. It includes one more LTO, and a whole build of the best one.
_PLACING_SHARE, _PLACING_BUILDS = 0.09, 1.7
# Builds are made this many a core at a time, if they are quick.
_BATCH, _QUICK_SHARE = 2, 0.01
# In a lean tuning, only one in so many proposals compiles. The others link the leader's objects in another way.
_COMPILING_EVERY = 3
# A finalist's build over the first optimised one.
_FINAL_BUILDS = 1.3
# A first guess of a trial's runs, with those of the leader.
_RUNS_A_TRIAL = 4


class Search:
    """`local` receives what forks suggest of each decision, for the race's prior.

    The confirmation will time so many `sides`, and `pgo_lto` too if there is time. With `places`, the hot functions
    get an order.
    """

    def __init__(
        self,
        race: Race,
        whole_seconds: float,
        local: dict[str, Belief],
        tick: Callable[[], None],
        sides: int,
        pgo_lto: Callable[[], Choices],
        *,
        places: bool,
    ) -> None:
        self._race, self._clock, self._whole_seconds = race, race.clock, whole_seconds
        self._local, self._tick, self._pgo_lto, self._places = local, tick, pgo_lto, places
        self._rng = np.random.default_rng([race.bench.subject.timer.seed, race.journal.resumed])
        self._slots = race.bench.subject.workers.slots if race.remote else len(CORES)
        partial = [built.seconds for built in race.built.values() if not built.linked.is_whole]
        self._build_seconds = min(partial, default=whole_seconds * race.bench.builder.hot_share)
        self._trial_seconds = self._build_seconds + 2 * race.bench.wall("train")
        self._start = race.clock.now
        # Those of the exploration that last found nothing more to propose.
        self._last_proposals: set[Choices] | None = None
        self._pair_seconds, self._share = sides * race.bench.wall("validate"), 1.0

    def run(
        self, seeds: Proposals, *, at_sites: bool, adapt: bool, settled: Mapping[str, str], share: float = 1
    ) -> None:
        """It ends when this share of the time for searching has passed.

        `at_sites` also forks loops and functions or, for size, searches the inliner's answers.
        """
        self._share, self._last_proposals = share, None
        # The description has made these, so they cost only their runs.
        with self._clock.phase(self._clock.end - self._least_confirming_seconds):
            self._race.attempt({trial.choices: trial.strategy for trial in self._race.journal.own}, rounds=0)
        self.work(seeds, lambda: self._end)
        is_for_size = self._race.goal.objective == "size"
        self.work(self._exploring(), lambda: self._start + (_CALLS_AT if is_for_size else _FORKS_AT) * self._seconds)
        if at_sites and is_for_size:
            self._search_calls()
        elif at_sites:
            self._fork(adapt, settled)
        self.work(self._exploring(), self._time_to_simplify)
        self.work(self._simplifying(), lambda: self._end)
        self.work(self._exploring(), lambda: self._end)
        # The proposals end while their last batch is still being filled, so only now can they all have been tried.
        race, last = self._race, self._last_proposals
        race.is_exhausted = (last is not None and all(map(race.is_tried, last))) or not (
            race.space.values or race.space.passes
        )

    def work(self, proposals: Proposals, end: Callable[[], float]) -> None:
        """Try proposals in batches, and start none that could not be finished by the end."""
        waiting, race = iter(proposals), self._race
        coming: dict[Choices, str] = {}

        def next_batch(pending: Collection[Choices] = ()) -> dict[Choices, str]:
            start = self._clock.now + len(pending) * self._trial_seconds
            is_quick = race.builds.is_lean or self._trial_seconds < _QUICK_SHARE * self._clock.budget
            size = min(self._slots * (_BATCH if is_quick else 1), int((self._end - start) / self._trial_seconds))
            untried = ((c, by) for c, by in waiting if not race.is_tried(c) and c not in pending)
            return dict(itertools.islice(untried, max(size, 0) * (start < end())))

        while not self._clock.stopping and (batch := coming or next_batch()):
            coming, started = next_batch(batch) if race.can_build_ahead else {}, self._clock.now
            with self._clock.phase(self._end):
                # Early builds differ by much, so their time is better spent on more builds.
                race.attempt(batch, rounds=1 if len(race.journal.trials) < EARLY_TRIALS else 2, coming=coming)
            self._trial_seconds = (self._trial_seconds + (self._clock.now - started) / len(batch)) / 2
            self._tick()

    def plan(self) -> dict[str, float]:
        """What the budget is expected to buy."""
        bench, built = self._race.bench, len(self._race.journal.own) - 1
        building, running = self._build_seconds, _RUNS_A_TRIAL * bench.wall("train")
        building *= 2 / _COMPILING_EVERY if self._race.builds.is_lean else 1
        # The other cores build while one times.
        each = max(running, (building + running) / len(CORES)) if self._race.can_build_ahead else building + running
        left = self._end - self._clock.now - built * bench.wall("train")
        can_confirm = self._clock.now + self._least_confirming_seconds < self._clock.end
        return {
            "trials": (built + max(0, int(left / each))) * can_confirm,
            "trial_seconds": each,
            "train_seconds": bench.wall("train"),
            "confirmation_seconds": self._confirming_seconds,
        }

    def finals_plan(self) -> FinalsPlan:
        end, builds, rounds = self._clock.end, self._finalists, self._final_rounds
        built_by = end - self._least_confirming_seconds - confirm.LEAST_PAIRS * self._rival_seconds
        return FinalsPlan(builds, rounds, self._orders, built_by, end - self._confirming_seconds)

    @property
    def _least_confirming_seconds(self) -> float:
        return self._pair_seconds * confirm.LEAST_PAIRS + self._race.bench.wall("train")

    @property
    def _confirming_seconds(self) -> float:
        # Where builds are slow, a narrower interval would cost most of the trials.
        budget = self._clock.budget / (2 if self._race.builds.is_lean else 1)
        pair_seconds = self._pair_seconds + self._rival_seconds
        return confirm.reserved_seconds(pair_seconds, budget) + self._race.bench.wall("train")

    @property
    def _rival_seconds(self) -> float:
        """For PGO with LTO in each round of the confirmation. A long workload leaves few trials as it is."""
        bench = self._race.bench
        return bench.wall("validate") * (bool(self._pgo_lto()) and not bench.is_long)

    @property
    def _final_seconds(self) -> float:
        """For each finalist. One that inlines much more than the first build did takes that much longer."""
        leader = self._race.ranking.leader
        # For speed, the pruned leader is a new build.
        if self._race.goal.objective == "size" and self._race.is_whole(leader.choices):
            return 0.0
        return max(
            _FINAL_BUILDS * self._whole_seconds,
            leader.build_seconds * (1 + (dict(leader.choices).get(PGO) == IN_CONTEXT)),
        )

    @property
    def _finalists(self) -> int:
        if self._race.goal.objective == "size":
            return 1
        each = self._final_seconds + self._race.bench.wall("train")
        return max(1, min(_FINALISTS, int(_FINAL_BUILDS_SHARE * self._clock.budget / each)))

    @property
    def _final_round_seconds(self) -> float:
        return (self._finalists + bool(self._pgo_lto())) * self._race.bench.wall("train")

    @property
    def _final_rounds(self) -> int:
        """One run of each would say less than the search's runs do."""
        rounds = min(_FINAL_ROUNDS, int(_FINAL_ROUNDS_SHARE * self._clock.budget / self._final_round_seconds))
        return rounds if rounds > 1 and self._finalists + bool(self._pgo_lto()) > 1 else 0

    @property
    def _orders(self) -> int:
        """How many orders of the hot functions are tried. Only a profile says which those are."""
        race = self._race
        if not (self._places and race.bench.builder.plain.shuffles and PGO in dict(self._pgo_lto())):
            return 0
        seconds = _PLACING_SHARE * self._clock.budget - _PLACING_BUILDS * self._whole_seconds
        count = min(placing.MOST_ORDERS, int(seconds / placing.RUNS_AN_ORDER / race.bench.wall("train")))
        return count if count >= placing.LEAST_ORDERS else 0

    @property
    def _end(self) -> float:
        finals = self._finalists * self._final_seconds + self._final_rounds * self._final_round_seconds
        if orders := self._orders:
            finals += orders * placing.RUNS_AN_ORDER * self._race.bench.wall("train")
            finals += _PLACING_BUILDS * self._whole_seconds
        return self._share * (self._clock.end - self._confirming_seconds - finals)

    @property
    def _seconds(self) -> float:
        return max(0, self._end - self._start)

    def _time_to_simplify(self) -> float:
        wanted = (len(self._race.ranking.leader.choices) + 2) * self._trial_seconds
        return self._end - min(wanted, _SIMPLIFYING_SHARE * self._seconds)

    def _exploring(self) -> Iterator[tuple[Choices, str]]:
        """Each proposal comes from the ranking as it is by then."""
        race, proposed = self._race, set[Choices]()
        while True:
            tried = proposed | {choices for choices in race.journal.trials if race.is_tried(choices)}
            proposing = functools.partial(propose, race.ranking, self._affordable(), tried, self._rng)
            relinks = race.builds.is_lean and len(proposed) % _COMPILING_EVERY
            cheap = race.builds.relinking_options(race.ranking.leader.choices) if relinks else None
            if not (found := next(itertools.chain(proposing(cheap) if cheap else (), proposing()), None)):
                self._last_proposals = proposed
                return
            proposed.add(found[0])
            yield found

    def _affordable(self) -> Space:
        """A profile in context doubles the cost of every later build, so it is tried only at the end, like an order."""
        space = self._race.space.narrowed(lambda name, _: name != LAYOUT)
        if dict(self._race.ranking.leader.choices).get(PGO) == IN_CONTEXT:
            return space
        return space.narrowed(lambda name, value: (name, value) != (PGO, IN_CONTEXT))

    def _simplifying(self) -> Iterator[tuple[Choices, str]]:
        """The leader without groups of its choices, and then without each, which measures what it contributes."""
        race, proposed = self._race, set[Choices]()
        is_ample = race.goal.objective == "time" and not race.builds.is_lean
        if dict(race.ranking.leader.choices).get(PGO) == "on" and is_ample:
            yield race.space.changed(race.ranking.leader.choices, PGO, IN_CONTEXT), "in context"
        for _ in range(_THINNED * (race.goal.objective == "time")):
            leader = race.ranking.leader.choices
            fixed = {name for name, _ in set(leader) & set(self._pgo_lto())}
            fixed |= race.builds.with_own_profile(leader) if race.builds.is_lean else set()
            if (choices := thinned(race.ranking, leader, fixed, self._rng)) not in proposed:
                proposed.add(choices)
                yield choices, "simplified"
        while True:
            leader, effects = race.ranking.leader.choices, race.ranking.effects
            fewer = [race.space.changed(leader, name, None) for name, _ in leader]
            if not (untried := [c for c in fewer if c not in proposed and not race.is_tried(c)]):
                return
            proposed.add(choices := max(untried, key=lambda c: effects.gain(c, leader).mean))
            yield choices, "simplified"

    def _search_calls(self) -> None:
        race, search = self._race, None
        base = race.space.changed(race.ranking.leader.choices, CALLS, None)
        with self._clock.phase(min(self._clock.now + _CALLS_SHARE * self._seconds, self._end - self._trial_seconds)):
            try:
                search = race.builds.size_search(base)
                while search.advance():
                    self._tick()
            except ProgramError as error:
                race.warnings.append(f"the search of inlining decisions failed: {error}")
        if search and search.best:
            race.offer({CALLS: (key := race.builds.store_text(answers_text(search.best)))})
            self.work([(race.space.changed(base, CALLS, key), CALLS)], lambda: self._end)

    def _fork(self, adapt: bool, settled: Mapping[str, str]) -> None:
        race, found = self._race, dict[tuple[str, str], float]()
        allowed = min(_FORKS_SHARE * self._seconds, self._end - self._clock.now - self._trial_seconds)
        least = _FORKING_BUILDS * self._build_seconds
        least += (1 + 2 * forks.RUNS) * _FORKED_SLOWDOWN * race.bench.wall("train")
        # The models' own decisions would hide their loops from the forks.
        base = race.space.of({n: v for n, v in race.ranking.leader.choices if n != "models" and not Site.named(n)})
        has_ended = False
        if adapt or least < allowed:
            with self._clock.phase(self._end if adapt else self._clock.now + allowed):
                try:
                    # Decisions are made before linking, so LTO would only make these builds slower.
                    recipe = race.builds.recipe(race.space.changed(base, "lto", None), whole=False)
                    versions = (
                        () if {"versions", "march"} & dict(base).keys() else race.space.values.get("versions", ())
                    )
                    forking, started = forks.Forks(ForkedBuilds(race.bench, recipe), versions), self._clock.now
                    for so_far in forking.of_loops(adapt=adapt, settled=settled):
                        found = so_far
                    has_ended = True
                    # Calls take about half as long as loops.
                    if 1.5 * (self._clock.now - started) < allowed:
                        found |= forking.of_calls()
                except (ProgramError, Rejection, TimingsError) as error:
                    what = "call" if has_ended else "further loop or function" if found else "loop or function"
                    race.warnings.append(f"no {what} was tuned, because forking failed: {error}")
                    has_ended = True
        if not (found or has_ended or self._clock.stopping):
            race.warnings.append("the budget was too short to fork loops and functions. A longer --budget tunes them.")
        for choice, share in found.items():
            # A fork lies in a function of its own, between timers, so about half of its gain carries over.
            self._local[terms((choice,))[0]] = Belief(share / 2, share / 2 + 0.001)
        race.offer(dict(list(found)))
        self.work([(race.space.of(_with(base, group)), "forks") for group in _groups(found)], lambda: self._end)


def _with(base: Choices, decisions: Sequence[tuple[str, str]]) -> dict[str, str]:
    """ThinLTO optimises loops in the linker, which the decisions do not reach."""
    wanted = dict(base) | dict(decisions)
    has_loops = any((site := Site.named(name)) and site.is_loop for name in wanted)
    return wanted | {"lto": "full"} if has_loops and wanted.get("lto") == "thin" else wanted


def _groups(found: Mapping[tuple[str, str], float]) -> Sequence[Sequence[tuple[str, str]]]:
    """All decisions, those of loops, those of functions and calls, and the best one alone."""
    loops = [choice for choice in found if (site := Site.named(choice[0])) and site.is_loop]
    best = sorted(found, key=lambda choice: -found[choice])[:1]
    return [group for group in (list(found), loops, [c for c in found if c not in loops], best) if group]
