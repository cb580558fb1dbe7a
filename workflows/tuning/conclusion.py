"""Says what a tuning found."""

import json
import math
from dataclasses import dataclass
from typing import Any

from compilers.subject import Subject
from compilers.tuner import Tuner
from corpus.errors import ProgramError
from learning.tuning.space import label
from learning.tuning.trials import Trial
from learning.validation import BASELINE, CANDIDATE
from learning.verdict import FASTER, NO_DIFFERENCE, NOT_MEASURED, Comparison
from timing.own_times import is_self_timed
from workflows.tuning.clock import Clock
from workflows.tuning.confirm import LEAST_PAIRS, SIDES
from workflows.tuning.finals import FULL, PGO_LTO, Confirmed
from workflows.tuning.folder import paths_in
from workflows.tuning.request import Request
from workflows.tuning.setup import Setup

# The plain build against itself.
_UNCHANGED = {"speedup": 1.0, "ci_low": 1.0, "ci_high": 1.0, "p_value": 1.0, "pairs": 0, "control": None}
_WIDEST_INTERVAL = 1.12
# Fewer builds than this say nothing of a space that was not searched to its end.
_TELLING_TRIALS = 10
# Where the scheduler puts a process and its threads can change a shorter run by a tenth.
_SHORT_SECONDS = 0.05
_Z = 1.96


@dataclass(frozen=True)
class Conclusion:
    """`result` is what `tune --json` prints, before the folder adds its part."""

    result: dict[str, Any]
    winner: Trial
    comparison: Comparison | None
    is_measured: bool


def unstarted(tuner: Tuner, subject: Subject[Any], request: Request, clock: Clock) -> dict[str, Any]:
    advice = (
        f"the --budget of {request.budget} ran out before the plain program was built and run."
        " Give --budget 0, which sets no limit, to measure one predicted build and to see how long that takes."
    )
    return _blank(tuner, subject, request, clock) | {"warnings": [] if clock.was_interrupted else [advice]}


def conclude(setup: Setup, request: Request, best: Confirmed | None) -> Conclusion:
    race, comparison, subject = setup.race, best.comparison if best else None, setup.bench.subject
    plain, own = race.baseline, race.journal.own
    winner = best.trial if best and _wins(setup, best) else plain
    is_measured = bool(comparison) or (not best and _left_nothing_to_confirm(setup))
    doubts = _doubts(setup, comparison, is_measured) + _too_short(setup, best if winner is not plain else None)
    if race.goal.memory and race.goal.memory_of(winner) > race.goal.memory and winner is plain:
        raise ProgramError(
            f"{subject.program.manifest.path}: no build under --max-memory, {race.goal.memory:.0%} of the plain one's"
            " peak, was confirmed. Raise the cap or the budget."
        )
    if not race.goal.admits(winner) and (winner is plain or race.goal.cap):
        smallest = min(trial.code_bytes for trial in race.journal.trials.values() if trial.passed)
        raise ProgramError(
            f"{subject.program.manifest.path}: no build under --max-size, {race.goal.cap} bytes, was confirmed."
            f" The smallest has {smallest} and the plain one {plain.code_bytes}. Raise the cap or the budget."
        )
    measured = best.confirmation.figures() if comparison and best and best.trial.choices else None
    unchanged = {"verdict": NO_DIFFERENCE, "outputs_match": True, "workloads": _unchanged(subject, NO_DIFFERENCE)}
    by = setup.own if winner is plain else setup
    peak = best.confirmation.memory() if best and winner is not plain else 1.0
    result = _blank(by.tuner, subject, request, race.clock) | {
        **(unchanged if is_measured else {}),
        **({"winner": "tuned", **measured} if measured and winner is not plain else {"not_surely_better": measured}),
        "code_bytes": winner.code_bytes,
        "code_size": winner.code_bytes / plain.code_bytes,
        "peak_memory": peak if race.goal.memory and is_measured else None,
        "contest": setup.contest,
        "choices": [_contribution(setup, winner, name, value) for name, value in winner.choices],
        "portable": all(setup.is_portable(*choice) for choice in winner.choices),
        "portable_cost": _portable_cost(setup, best, winner) if request.portable and is_measured else None,
        "over_pgo_lto": _over_pgo_lto(best, winner) if best and comparison else None,
        "baseline": setup.own.builds.own_build,
        "plan": setup.plan,
        "tuning": race.journal.tuning,
        "trials": len(own),
        "resumed_trials": race.journal.resumed,
        "rejected": [{"choices": dict(t.choices), "outcome": t.outcome, "cause": t.cause} for t in own if not t.passed],
        "stale_decisions": setup.stale,
        "counters": setup.description.counters,
        "similar_programs": setup.neighbours() if setup.description.features else [],
        "warnings": [*setup.warnings, *race.warnings, *doubts],
    }
    return Conclusion(result, winner, comparison, is_measured)


def tunings_row(found: Conclusion, best: Confirmed | None, budget: float) -> dict[str, Any]:
    names = ("winner", "speedup", "ci_low", "ci_high", "verdict", "code_size", "trials", "seconds")
    row = {name: found.result[name] for name in names}
    row |= {f"{side}_seconds": best.confirmation.times[side] if best else [] for side in SIDES}
    return row | {"choices": json.dumps(dict(found.winner.choices)), "budget_seconds": budget}


def _blank(tuner: Tuner, subject: Subject[Any], request: Request, clock: Clock) -> dict[str, Any]:
    """The result of a call that measured nothing."""
    return {
        **{"program": subject.program.name, "source_key": subject.program.key, "objective": request.objective},
        **{"winner": "baseline", **_UNCHANGED, "verdict": NOT_MEASURED, "outputs_match": None},
        **{"workloads": _unchanged(subject, NOT_MEASURED), "baseline": None, "plan": None},
        **{"command": subject.program.manifest.build.command, "setup": subject.program.manifest.build.setup},
        **{"code_bytes": None, "code_size": 1.0, "choices": [], "not_surely_better": None},
        **{"portable": True, "portable_cost": None, "over_pgo_lto": None, "kept": None},
        **{"tuning": None, "trials": 0, "resumed_trials": 0, "rejected": [], "stale_decisions": 0},
        **{"counters": "none", "similar_programs": []},
        **{"interrupted": clock.was_interrupted, "seconds": clock.now, "warnings": []},
        **{"compiler": tuner.name, "toolchain": tuner.toolchain.name, "peak_memory": None, "contest": None},
        **paths_in(tuner, request.out),
        **tuner.about(),
    }


def _unchanged(subject: Subject[Any], verdict: str) -> list[dict[str, Any]]:
    return [{"name": name, **_UNCHANGED, "verdict": verdict} for name in subject.program.manifest.run_names]


def _doubts(setup: Setup, comparison: Comparison | None, is_measured: bool) -> list[str]:
    if setup.race.clock.was_interrupted:
        return []
    if not is_measured:
        wanted = _sufficient_budget(setup)
        return [f"the budget was too short to try a build and confirm it. Give --budget {wanted}s or more."]
    if comparison and (effect := comparison.effect).ci_high > _WIDEST_INTERVAL * effect.ci_low:
        return [
            f"{setup.bench.program.manifest.path}: [run] validate is too noisy to judge small gains: the interval runs"
            f" from {effect.ci_low:.3f} to {effect.ci_high:.3f}. Give it a longer input, stop other work here,"
            " or raise --budget."
        ]
    return []


def _wins(setup: Setup, best: Confirmed) -> bool:
    goal, plain = setup.race.goal, setup.race.baseline
    if not (best.trial.choices and (comparison := best.comparison)):
        return False
    if not goal.admits(plain):
        return True
    if goal.objective == "size":
        return best.trial.code_bytes < plain.code_bytes
    return comparison.verdict == FASTER and not best.confirmation.slowed()


def _too_short(setup: Setup, winner: Confirmed | None) -> list[str]:
    manifest = setup.bench.program.manifest
    if not winner or is_self_timed(manifest) or (seconds := min(winner.confirmation.times[CANDIDATE])) > _SHORT_SECONDS:
        return []
    return [
        f"{manifest.path}: [run] validate takes the winner only {1000 * seconds:.0f} ms, so the figure may be further"
        " off than its interval says. Give it a larger input."
    ]


def _left_nothing_to_confirm(setup: Setup) -> bool:
    """Whether all the builds that were tried failed, are the plain program, or are no smaller where that counts."""
    race = setup.race
    tried = [trial for trial in race.journal.trials.values() if trial.choices]
    has_searched = race.is_exhausted or len(tried) >= _TELLING_TRIALS or not race.clock.budget
    could_win = any(race.could_win(trial) and race.space.holds(trial.choices) for trial in tried)
    return has_searched and not could_win and not race.clock.was_interrupted


def _sufficient_budget(setup: Setup) -> int:
    """For the start, a profile, a few builds with their runs, and the confirmation. Short runs vary more."""
    bench = setup.bench
    building = 6 * max(setup.description.whole_seconds, 2 * setup.builds.plain.seconds, 1)
    running = 16 * bench.wall("train") + 4 * LEAST_PAIRS * bench.wall("validate")
    margin = 1 if bench.is_long else 1.5
    return math.ceil(max(margin * (setup.ready_at + building + running) + 5, 1.5 * setup.race.clock.budget))


def _portable_cost(setup: Setup, best: Confirmed | None, winner: Trial) -> dict[str, Any] | None:
    """The best build with the plugin against the delivered one. Without `choices`, the best needs no plugin."""
    if not (best and best.full):
        return {"choices": {}, **_UNCHANGED, "verdict": NO_DIFFERENCE, "code_size": 1.0}
    if not (found := best.confirmation.over(CANDIDATE if winner.choices else BASELINE, FULL)):
        return None
    size = setup.race.journal.trials[best.full].code_bytes / winner.code_bytes
    return {"choices": dict(best.full), **found.figures(), "code_size": size}


def _over_pgo_lto(best: Confirmed, winner: Trial) -> dict[str, Any] | None:
    """The delivered build against that one, in the same rounds."""
    if not (rival := best.pgo_lto):
        return None
    theirs = PGO_LTO if PGO_LTO in best.confirmation.times else CANDIDATE
    ours, about = CANDIDATE if winner.choices else BASELINE, {"choices": dict(rival.choices)}
    if ours == theirs:
        return {**about, **_UNCHANGED, "verdict": NO_DIFFERENCE, "code_size": 1.0}
    if not (found := best.confirmation.over(theirs, ours)):
        return None
    return {**about, **found.figures(), "code_size": winner.code_bytes / rival.code_bytes}


def _contribution(setup: Setup, winner: Trial, name: str, value: str) -> dict[str, Any]:
    """The winner against itself without the choice. If that was not built, the other trials give an estimate."""
    race = setup.race
    without = race.space.changed(winner.choices, name, None)
    gain = race.ranking.effects.contribution(winner.choices, without)
    low, high = (math.exp(gain.mean + sign * _Z * gain.spread) for sign in (-1, 1))
    return {
        **{"choice": name, "value": value, "label": label(name)},
        **{"contribution": math.exp(gain.mean), "ci_low": low, "ci_high": high, "measured": race.is_tried(without)},
        "price": next((setting.price for setting in setup.builds.settings(((name, value),)).values()), None),
    }
