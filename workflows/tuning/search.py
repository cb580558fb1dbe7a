"""The controller: it divides the budget among the strategies, and leaves enough to confirm the winner."""

import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator

import numpy as np

from compilers.options import IN_CONTEXT, PGO
from learning.tuning.finalists import thinned
from learning.tuning.proposals import EARLY_TRIALS, propose
from learning.tuning.space import LAYOUT, Choices, Space
from timing.cores import CORES
from workflows.tuning import confirm
from workflows.tuning.finals import FinalsPlan
from workflows.tuning.race import Race

Proposals = Iterable[tuple[Choices, str]]

# Shares of the time for searching: when the search at sites starts for speed and for size, and the most for dropping
# choices.
_FORKS_AT, _CALLS_AT, _SIMPLIFYING_SHARE = 0.45, 0.3, 0.25
# So many builds leave out several of the leader's choices at once.
_THINNED = 6
# The most finalists beside PGO with LTO and the most rounds of them, and the shares of the budget for each.
_FINALISTS, _FINAL_ROUNDS, _FINAL_BUILDS_SHARE, _FINAL_ROUNDS_SHARE = 3, 8, 0.08, 0.08
# The share of the budget for orders of the hot functions. It includes one more LTO, and a whole build of the best one.
_PLACING_SHARE, _PLACING_BUILDS = 0.09, 1.7
# How many orders are tried, and the runs that go to each, with those of the build as it is.
_LEAST_ORDERS, MOST_ORDERS, _RUNS_AN_ORDER = 3, 16, 6
# Builds are made this many a core at a time, if they are quick.
_BATCH, _QUICK_SHARE = 2, 0.01
# In a lean tuning, only one in so many proposals compiles. The others link the leader's objects in another way.
_COMPILING_EVERY = 3
# A finalist's build over the first optimised one.
_FINAL_BUILDS = 1.3
# A first guess of a trial's runs, with those of the leader.
_RUNS_A_TRIAL = 4


class Search:
    """The confirmation will time so many `sides`, and `pgo_lto` too if there is time.

    With `places`, time is kept for an order of the hot functions.
    """

    def __init__(
        self,
        race: Race,
        whole_seconds: float,
        tick: Callable[[], None],
        sides: int,
        pgo_lto: Callable[[], Choices],
        *,
        places: bool,
    ) -> None:
        self.race, self._clock, self._whole_seconds = race, race.clock, whole_seconds
        self.tick, self._pgo_lto, self._places = tick, pgo_lto, places
        self._rng = np.random.default_rng([race.bench.subject.timer.seed, race.journal.resumed])
        self._slots = race.bench.subject.workers.slots if race.remote else race.builds.at_once
        partial = [built.seconds for built in race.built.values() if not built.is_whole]
        self.build_seconds = min(partial, default=whole_seconds * race.builds.hot_share)
        self.trial_seconds = self.build_seconds + 2 * race.bench.wall("train")
        self._start = race.clock.now
        # Those of the exploration that last found nothing more to propose.
        self._last_proposals: set[Choices] | None = None
        self._pair_seconds, self._share = sides * race.bench.wall("validate"), 1.0

    def run(self, seeds: Proposals, at_sites: Callable[["Search"], None] | None = None, share: float = 1) -> None:
        """It ends when this share of the time for searching has passed."""
        self._share, self._last_proposals = share, None
        # The description has made these, so they cost only their runs.
        with self._clock.phase(self._clock.end - self._least_confirming_seconds):
            self.race.attempt({trial.choices: trial.strategy for trial in self.race.journal.own}, rounds=0)
        self.work(seeds, lambda: self.end)
        is_for_size = self.race.goal.objective == "size"
        self.work(self._exploring(), lambda: self._start + (_CALLS_AT if is_for_size else _FORKS_AT) * self.seconds)
        if at_sites:
            at_sites(self)
        self.work(self._exploring(), self._time_to_simplify)
        self.work(self._simplifying(), lambda: self.end)
        self.work(self._exploring(), lambda: self.end)
        # The proposals end while their last batch is still being filled, so only now can they all have been tried.
        race, last = self.race, self._last_proposals
        race.is_exhausted = (last is not None and all(map(race.is_tried, last))) or not (
            race.space.values or race.space.passes
        )

    def work(self, proposals: Proposals, end: Callable[[], float]) -> None:
        """Try proposals in batches, and start none that could not be finished by the end."""
        waiting, race = iter(proposals), self.race
        coming: dict[Choices, str] = {}

        def next_batch(pending: Collection[Choices] = ()) -> dict[Choices, str]:
            start = self._clock.now + len(pending) * self.trial_seconds
            is_quick = race.builds.is_lean or self.trial_seconds < _QUICK_SHARE * self._clock.budget
            size = min(self._slots * (_BATCH if is_quick else 1), int((self.end - start) / self.trial_seconds))
            untried = ((c, by) for c, by in waiting if not race.is_tried(c) and c not in pending)
            return dict(itertools.islice(untried, max(size, 0) * (start < end())))

        while not self._clock.stopping and (batch := coming or next_batch()):
            coming, started = next_batch(batch) if race.can_build_ahead else {}, self._clock.now
            with self._clock.phase(self.end):
                # Early builds differ by much, so their time is better spent on more builds.
                race.attempt(batch, rounds=1 if len(race.journal.trials) < EARLY_TRIALS else 2, coming=coming)
            self.trial_seconds = (self.trial_seconds + (self._clock.now - started) / len(batch)) / 2
            self.tick()

    def plan(self) -> dict[str, float]:
        """What the budget is expected to buy."""
        bench, built = self.race.bench, len(self.race.journal.own) - 1
        building, running = self.build_seconds, _RUNS_A_TRIAL * bench.wall("train")
        building *= 2 / _COMPILING_EVERY if self.race.builds.is_lean else 1
        # The other cores build while one times.
        each = max(running, (building + running) / len(CORES)) if self.race.can_build_ahead else building + running
        left = self.end - self._clock.now - built * bench.wall("train")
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
        return self._pair_seconds * confirm.LEAST_PAIRS + self.race.bench.wall("train")

    @property
    def _confirming_seconds(self) -> float:
        # Where builds are slow, a narrower interval would cost most of the trials.
        budget = self._clock.budget / (2 if self.race.builds.is_lean else 1)
        pair_seconds = self._pair_seconds + self._rival_seconds
        return confirm.reserved_seconds(pair_seconds, budget) + self.race.bench.wall("train")

    @property
    def _rival_seconds(self) -> float:
        """For PGO with LTO in each round of the confirmation. A long workload leaves few trials as it is."""
        bench = self.race.bench
        return bench.wall("validate") * (bool(self._pgo_lto()) and not bench.is_long)

    @property
    def _final_seconds(self) -> float:
        """For each finalist. One that inlines much more than the first build did takes that much longer."""
        leader = self.race.ranking.leader
        # For speed, the pruned leader is a new build.
        if self.race.goal.objective == "size" and self.race.is_whole(leader.choices):
            return 0.0
        return max(
            _FINAL_BUILDS * self._whole_seconds,
            leader.build_seconds * (1 + (dict(leader.choices).get(PGO) == IN_CONTEXT)),
        )

    @property
    def _finalists(self) -> int:
        if self.race.goal.objective == "size":
            return 1
        each = self._final_seconds + self.race.bench.wall("train")
        return max(1, min(_FINALISTS, int(_FINAL_BUILDS_SHARE * self._clock.budget / each)))

    @property
    def _final_round_seconds(self) -> float:
        return (self._finalists + bool(self._pgo_lto())) * self.race.bench.wall("train")

    @property
    def _final_rounds(self) -> int:
        """One run of each would say less than the search's runs do."""
        rounds = min(_FINAL_ROUNDS, int(_FINAL_ROUNDS_SHARE * self._clock.budget / self._final_round_seconds))
        return rounds if rounds > 1 and self._finalists + bool(self._pgo_lto()) > 1 else 0

    @property
    def _orders(self) -> int:
        """How many orders of the hot functions are tried. Only a profile says which those are."""
        race = self.race
        if not (self._places and PGO in dict(self._pgo_lto())):
            return 0
        seconds = _PLACING_SHARE * self._clock.budget - _PLACING_BUILDS * self._whole_seconds
        count = min(MOST_ORDERS, int(seconds / _RUNS_AN_ORDER / race.bench.wall("train")))
        return count if count >= _LEAST_ORDERS else 0

    @property
    def end(self) -> float:
        finals = self._finalists * self._final_seconds + self._final_rounds * self._final_round_seconds
        if orders := self._orders:
            finals += orders * _RUNS_AN_ORDER * self.race.bench.wall("train")
            finals += _PLACING_BUILDS * self._whole_seconds
        return self._share * (self._clock.end - self._confirming_seconds - finals)

    @property
    def seconds(self) -> float:
        return max(0, self.end - self._start)

    def _time_to_simplify(self) -> float:
        wanted = (len(self.race.ranking.leader.choices) + 2) * self.trial_seconds
        return self.end - min(wanted, _SIMPLIFYING_SHARE * self.seconds)

    def _exploring(self) -> Iterator[tuple[Choices, str]]:
        """Each proposal comes from the ranking as it is by then."""
        race, proposed = self.race, set[Choices]()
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
        space = self.race.space.narrowed(lambda name, _: name != LAYOUT)
        if dict(self.race.ranking.leader.choices).get(PGO) == IN_CONTEXT:
            return space
        return space.narrowed(lambda name, value: (name, value) != (PGO, IN_CONTEXT))

    def _simplifying(self) -> Iterator[tuple[Choices, str]]:
        """The leader without groups of its choices, and then without each, which measures what it contributes."""
        race, proposed = self.race, set[Choices]()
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
