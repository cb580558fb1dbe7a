"""The end of a tuning: fresh runs choose among the finalists, and the chosen one is confirmed."""

import functools
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from compilers.bench import Candidate, Rejection
from learning.tuning.finalists import best_first, pruned, shortlist
from learning.tuning.space import LAYOUT, Choices
from learning.tuning.trials import OVER_MEMORY, Trial
from learning.verdict import FASTER, NO_DIFFERENCE, SLOWER, Comparison
from reports import progress
from workflows.tuning import confirm
from workflows.tuning.race import Race

# Further sides of a confirmation: for a portable tuning the best build with the plugin, and PGO with LTO.
FULL, PGO_LTO = "full", "pgo_lto"
_HURRIED_PAIRS, _SHORTLIST = 10, 6


@dataclass(frozen=True)
class FinalsPlan:
    """How many builds join PGO with LTO, in how many `rounds`, and by when they must be built and have run.

    The best then gets the best of so many `orders` of its hot functions.
    """

    builds: int
    rounds: int
    orders: int
    built_by: float
    run_by: float


@dataclass(frozen=True)
class Confirmed:
    """`pgo_lto` is the build that ran as that side, or else the confirmed one if it is the same program."""

    trial: Trial
    confirmation: confirm.Confirmation
    full: Choices
    pgo_lto: Trial | None

    @property
    def comparison(self) -> Comparison | None:
        """A confirmation that was cut short may show a difference, but not that there is none."""
        found = self.confirmation.comparison()
        is_cut_short = self.confirmation.pairs < confirm.LEAST_PAIRS
        return None if found and found.verdict == NO_DIFFERENCE and is_cut_short else found


def finalists(
    race: Race, pgo_lto: Choices, plan: FinalsPlan, placed: Callable[[Trial, int], Choices | None] | None
) -> list[Trial]:
    """The whole builds that could be confirmed, in the order in which to try that."""
    ranking, clock, is_for_speed = race.ranking, race.clock, race.goal.objective == "time"
    # A few runs may have favoured the plain build, so it takes no place here.
    best = {t.choices: t.strategy for t in (ranking.leader, *ranking.rivals(plan.builds + 1)) if race.could_win(t)}
    if clock.was_interrupted:
        best = dict(islice(best.items(), 1))
    elif is_for_speed and (plan.rounds or not race.bench.is_long):
        best = dict.fromkeys(_pruned(race, pgo_lto), "pruned") or best
    left_out = [choices for choices in best if choices != pgo_lto][plan.builds :]
    wanted = {c: by for c, by in best.items() if c not in left_out} | ({pgo_lto: "usual"} if pgo_lto else {})
    clock.insist(plan.built_by, lambda: race.build(wanted, whole=True))

    def ready(trials: Sequence[Trial]) -> list[Trial]:
        return [t for t in trials if race.could_win(t) and race.is_whole(t.choices) and race.space.holds(t.choices)]

    running = ready([trial for choices in wanted if (trial := race.journal.trials.get(choices))])
    rounds = []
    with clock.phase(plan.run_by):
        for _ in range(plan.rounds * (len(running) > 1 and not clock.was_interrupted)):
            rounds.append(race.round(running, as_delivered=True))
    chosen = best_first(race.ranking, ready(running), rounds)
    with clock.phase(plan.run_by):
        if chosen and plan.orders and placed:
            found = placed(chosen[0], plan.orders)
            if ordered := race.build({found: LAYOUT} if found else {}, whole=True):
                chosen = [*ordered, *chosen]
                race.round(chosen[:2], as_delivered=True)
    # If time ran out before the first builds were run, the confirmation may still judge one.
    every = ready([*chosen, *race.ranking.ranked, *race.journal.own])
    return list({trial.choices: trial for trial in every}.values())


def _pruned(race: Race, pgo_lto: Choices) -> list[Choices]:
    """The leader also runs whole, which shows if pruning has lost its gain.

    A build without some choices needs a new profile. There is time for one such build, and for none in a lean tuning.
    """
    ranking, known = race.ranking, race.journal.trials
    best = [t for t in (ranking.leader, *ranking.rivals(_SHORTLIST)) if race.could_win(t) and t.binary in ranking.times]
    counted = {name for trial in best for name in race.builds.with_own_profile(trial.choices)}
    first = pruned(ranking, pgo_lto, counted if race.builds.is_lean else ())
    found = first, ranking.leader.choices, *shortlist(ranking, best, pgo_lto, counted)
    return [choices for choices in found if choices and (choices not in known or race.could_win(known[choices]))]


def confirmed(race: Race, candidates: Sequence[Trial], full: Choices, pgo_lto: Choices) -> Confirmed | None:
    """The first of them that gives the right output and slows no workload down, unless PGO with LTO proves better."""
    clock, plain = race.clock, race.ranking.plain
    chance = random.Random(f"{race.bench.subject.timer.seed} {race.journal.resumed}")
    is_for_speed = race.goal.objective == "time"
    pairs = confirm.MOST_PAIRS if clock.budget and is_for_speed else confirm.UNBUDGETED_PAIRS
    others = {FULL: race.built[full].candidate()} if full and race.is_whole(full) else {}

    def run(trial: Trial, confirmation: confirm.Confirmation) -> None:
        # The search may have run it only with its cold files plain, and in other layouts.
        race.bench.run(race.built[trial.choices].candidate(), "train")
        confirmation.run(_HURRIED_PAIRS if clock.was_interrupted else pairs, chance)

    if pgo_lto and race.is_whole(pgo_lto) and (last := race.journal.trials[pgo_lto]) not in candidates:
        candidates = [*candidates, last]
    slowing: Confirmed | None = None
    with progress.stage("confirmation"):
        for trial in chain(filter(race.could_win, candidates), [plain] * bool(others)):
            rival, side = _rival(race, trial, pgo_lto, len(confirm.SIDES) + len(others))
            candidate = race.built[trial.choices].candidate()
            confirmation = confirm.Confirmation(race.bench, candidate, others | side, race.goal.memory)
            try:
                clock.insist(clock.end, functools.partial(run, trial, confirmation))
            except Rejection as why:
                race.reject(trial, why)
                continue
            if confirmation.exceeds_memory():
                cause = f"[run] validate needs {confirmation.memory():.1%} of the plain build's memory"
                race.reject(trial, Rejection(OVER_MEMORY, cause))
                race.warnings.append(f"a build was passed over, because {cause}. --max-memory allows more.")
                continue
            if rival and side and PGO_LTO not in confirmation.times:
                rival = None
            elif rival and side and _proves_better(confirmation):
                confirmation.replace_candidate(PGO_LTO)
                return Confirmed(rival, confirmation, full, rival)
            found = Confirmed(trial, confirmation, full, rival)
            if not (is_for_speed and race.goal.admits(race.baseline) and (slowed := confirmation.slowed())):
                return found if found.comparison or not slowing else slowing
            # The next finalist gets the time that is left.
            race.warnings.append(f"a build was passed over, because it is significantly slower on {slowed[0]!r}.")
            slowing = slowing or found
    return slowing


def _rival(race: Race, trial: Trial, pgo_lto: Choices, sides: int) -> tuple[Trial | None, dict[str, Candidate]]:
    """PGO with LTO and its side of the confirmation, if the time that is left holds one more."""
    rival = race.journal.trials[pgo_lto] if pgo_lto and race.is_whole(pgo_lto) else None
    if not (rival and race.could_win(rival)):
        return None, {}
    if (built := race.built[pgo_lto]).binary == race.built[trial.choices].binary:
        return rival, {}
    seconds = confirm.LEAST_PAIRS * (sides + 1) * race.bench.wall("validate") + race.bench.wall("train")
    return (rival, {PGO_LTO: built.candidate()}) if race.clock.now + seconds < race.clock.end else (None, {})


def _proves_better(confirmation: confirm.Confirmation) -> bool:
    """Only a significant result overturns the choice. Taking the faster of the two would flatter the figure."""
    own, rival, between = confirmation.comparison(), confirmation.comparison(PGO_LTO), confirmation.over(PGO_LTO)
    if not (own and rival and between) or rival.verdict != FASTER or confirmation.slowed(side=PGO_LTO):
        return False
    if confirmation.exceeds_memory(PGO_LTO):
        return False
    return between.verdict == SLOWER or own.verdict != FASTER or bool(confirmation.slowed())
