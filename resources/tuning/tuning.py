"""One call of `forkwise tune`, from the manifest to the folder."""

import functools
import json
import math
import random
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from corpus.errors import ProgramError
from learning.statistics import MIN_PAIRS
from learning.tuning.space import FORKS, PLAIN, label
from learning.tuning.trials import Trial
from resources import progress
from resources.budgets import budget_seconds
from resources.lab import Lab
from resources.programs import Program, load_program
from resources.tuning import confirm
from resources.tuning.bench import Rejection
from resources.tuning.builds import Built, model_files, prepare
from resources.tuning.characterise import describe_machine
from resources.tuning.clock import Clock
from resources.tuning.folder import Folder
from resources.tuning.request import Request
from resources.tuning.search import Search
from resources.tuning.setup import Setup

# The plain build against itself.
_UNCHANGED = {"speedup": 1.0, "ci_low": 1.0, "ci_high": 1.0, "p_value": 1.0, "pairs": 0, "control": None}
_WIDEST_INTERVAL = 1.12
_HURRIED_PAIRS = 10
_Z = 1.96


@dataclass(frozen=True)
class _Confirmed:
    trial: Trial
    confirmation: confirm.Confirmation
    figures: dict[str, Any] | None


def tunable(request: Request) -> Program:
    program = load_program(request.manifest)
    if program.compiler != "llvm":
        raise ProgramError(
            f"{request.manifest}: is a Java program, and tuning is for C and C++. With the flags from"
            " `forkwise flags --compiler graal --settle 1000`, the JVM tunes its loops as it runs."
        )
    return program


def tune(lab: Lab, request: Request) -> dict[str, Any]:
    clock = Clock(budget_seconds(request.budget), request.started)
    program, folder = tunable(request), Folder(request.out)
    fork = bool(clock.budget) and request.objective == "time" and FORKS not in request.without
    with ExitStack() as cleanup:
        with clock.paused(), progress.stage("plugins"):
            parts = prepare(lab, {} if "models" in request.without else model_files())
            describe_machine(lab)
            if fork:
                lab.llvm.measuring_plugin()
        cleanup.enter_context(lab.holding(program))
        cleanup.enter_context(clock.listening())
        setup = None
        with progress.stage("baseline"), clock.phase(clock.end):
            setup = Setup(lab, program, request, parts, clock, cleanup)
        if not setup:
            why = "it was interrupted" if clock.was_interrupted else f"the --budget of {request.budget} ran out"
            raise ProgramError(f"{program.manifest.path}: {why} before the plain program was built and run.")
        try:
            best = _confirmed(setup, _candidates(setup, request, folder.earlier, fork))
        finally:
            setup.race.save()
        return _close(setup, folder, best)


def _candidates(setup: Setup, request: Request, earlier: Mapping[str, Any] | None, fork: bool) -> list[Trial]:
    """The builds to confirm, until one gives the right output."""
    race, clock, carried = setup.race, setup.race.clock, PLAIN
    with progress.stage("profile"), clock.phase(clock.end - MIN_PAIRS * confirm.pair_seconds(setup.bench)):
        setup.describe()
        if earlier and earlier.get("program") == setup.bench.program.name:
            if earlier.get("source_key") != setup.bench.program.key:
                setup.warnings.append(
                    "files in the manifest's folder changed since the last call, so only its winner is carried over."
                )
            carried = setup.carried_over(_choices(earlier))
    if not clock.budget:
        with progress.stage("prediction"), clock.phase(clock.end):
            race.attempt(wanted := {carried: "earlier winner", setup.predicted(): "predicted"}, whole=True)
            return [trial for trial in race.standing.ranked if trial.choices and trial.choices in wanted]
        return []
    with progress.stage("search, in seconds", int(clock.budget)) as advance:
        search = Search(race, setup.description.whole_seconds, setup.local, _ticker(clock, advance))
        search.run(setup.seeds(carried), fork=fork, adapt=request.adapt, settled=setup.settled)
        if clock.stopping:
            progress.say("Confirming the best build so far. Interrupt again to do without.")
        setup.warnings += search.warnings
        return search.finalists()


def _ticker(clock: Clock, advance: Callable[[], None]) -> Callable[[], None]:
    shown = 0

    def tick() -> None:
        nonlocal shown
        while shown < min(clock.now, clock.budget) - 1:
            shown += 1
            advance()

    return tick


def _confirmed(setup: Setup, candidates: Sequence[Trial]) -> _Confirmed | None:
    race, clock = setup.race, setup.race.clock
    pairs = confirm.planned_pairs(setup.bench, clock.budget)
    chance = random.Random(f"{setup.bench.lab.timer.seed} {race.journal.resumed}")

    def run(built: Built, confirmation: confirm.Confirmation) -> None:
        # The search may have run it only with its cold files plain.
        setup.bench.run(built.side(1), "train")
        count = min(pairs, _HURRIED_PAIRS) if clock.was_interrupted else pairs
        confirmation.run(setup.bench, race.built[PLAIN], built, count, chance)

    with progress.stage("confirmation"):
        for trial in candidates:
            if trial.binary == race.standing.plain.binary:
                return None
            if not race.goal.admits(trial):
                continue
            confirmation = confirm.Confirmation()
            try:
                clock.insist(clock.end, functools.partial(run, race.built[trial.choices], confirmation))
            except Rejection as why:
                race.reject(trial, why)
            else:
                return _Confirmed(trial, confirmation, confirmation.figures())
    return None


def _wins(setup: Setup, best: _Confirmed) -> bool:
    goal, plain = setup.race.goal, setup.race.standing.plain
    if not best.figures:
        return False
    if not goal.admits(plain):
        return True
    return best.trial.code_bytes < plain.code_bytes if goal.objective == "size" else best.figures["verdict"] == "faster"


def _close(setup: Setup, folder: Folder, best: _Confirmed | None) -> dict[str, Any]:
    race, clock, program = setup.race, setup.race.clock, setup.bench.program
    plain, own = race.standing.plain, race.journal.own
    winner = best.trial if best and _wins(setup, best) else plain
    if not race.goal.admits(winner):
        race.bench.lab.store.database.publish()
        smallest = min(trial.code_bytes for trial in race.journal.trials.values() if trial.passed)
        raise ProgramError(
            f"{program.manifest.path}: no build under --max-size, {race.goal.cap} bytes, was confirmed."
            f" The smallest has {smallest} and the plain one {plain.code_bytes}. Raise the cap or the budget."
        )
    measured = best.figures if best else None
    figures = measured if measured and winner is not plain else _UNCHANGED | {"verdict": "no difference"}
    result = {
        "program": program.name,
        "source_key": program.key,
        "objective": race.goal.objective,
        "winner": "baseline" if winner is plain else "tuned",
        **figures,
        "outputs_match": winner.passed,
        "code_bytes": winner.code_bytes,
        "code_size": winner.code_bytes / plain.code_bytes,
        "choices": [_contribution(setup, winner, name, value) for name, value in winner.choices],
        "not_surely_better": measured if winner is plain else None,
        "tuning": race.journal.tuning,
        "trials": len(own),
        "resumed_trials": race.journal.resumed,
        "rejected": [{"choices": dict(t.choices), "outcome": t.outcome, "cause": t.cause} for t in own if not t.passed],
        "stale_decisions": setup.stale,
        "counters": setup.description.counters,
        "similar_programs": setup.neighbours() if setup.description.features else [],
        "interrupted": clock.was_interrupted,
        "seconds": clock.now,
        "warnings": [*setup.warnings, *_doubts(setup, best)],
    }
    row = {name: result[name] for name in ("winner", "speedup", "ci_low", "ci_high", "verdict", "code_size", "trials")}
    times = (best.confirmation if best else confirm.Confirmation()).times
    row |= {"choices": json.dumps(dict(winner.choices)), "budget_seconds": clock.budget, "seconds": clock.now}
    race.journal.close(row | {f"{side}_seconds": seconds for side, seconds in times.items()})

    if winner is plain and (earlier := folder.earlier) and _still_stands(setup, earlier, measured):
        kept = f"nothing new was confirmed, so {folder.path} keeps its earlier result."
        return earlier | {"interrupted": clock.was_interrupted, "warnings": [*result["warnings"], kept]}
    recipe = None if winner is plain else race.built[winner.choices].recipe
    return folder.write(setup.bench.builder, recipe, result)


def _still_stands(setup: Setup, earlier: Mapping[str, Any], measured: Mapping[str, Any] | None) -> bool:
    """An earlier winner that this call allows gives way only to evidence as strong as its own."""
    race, choices = setup.race, tuple(sorted(_choices(earlier).items()))
    about = earlier.get("program"), earlier.get("winner"), earlier.get("objective")
    if about != (setup.bench.program.name, "tuned", race.goal.objective) or not setup.allows(choices):
        return False
    trial = race.journal.trials.get(choices) or Trial(choices, "earlier winner", code_bytes=earlier["code_bytes"])
    if not race.goal.admits(trial):
        return False
    if measured:
        return bool(race.journal.resumed) and measured["verdict"] != "slower" and measured["pairs"] < earlier["pairs"]
    return race.clock.was_interrupted or len(race.standing.times) <= 1 or bool(race.standing.leader.choices)


def _choices(result: Mapping[str, Any]) -> dict[str, str]:
    return {entry["choice"]: entry["value"] for entry in result["choices"]}


def _contribution(setup: Setup, winner: Trial, name: str, value: str) -> dict[str, Any]:
    """The winner against itself without the choice. If that was not built, the other trials give an estimate."""
    race = setup.race
    without = race.space.changed(winner.choices, name, None)
    gain = race.standing.effects.gain(winner.choices, without)
    low, high = (math.exp(gain.mean + sign * _Z * gain.spread) for sign in (-1, 1))
    return {
        **{"choice": name, "value": value, "label": label(name)},
        **{"contribution": math.exp(gain.mean), "ci_low": low, "ci_high": high, "measured": race.is_tried(without)},
        "price": setup.offered[name].price if name in setup.offered else None,
    }


def _doubts(setup: Setup, best: _Confirmed | None) -> list[str]:
    clock, where = setup.race.clock, f"{setup.bench.program.manifest.path}: [run] validate"
    if clock.was_interrupted:
        return []
    if (best and not best.figures) or (
        clock.budget and not best and len(setup.race.standing.times) <= 1 < len(setup.race.space.values)
    ):
        needed = 20 * (setup.bench.build_seconds + setup.bench.wall("train")) + 10 * confirm.pair_seconds(setup.bench)
        wanted = math.ceil(max(needed, 2 * clock.budget))
        return [f"the budget was too short to try a build and confirm it. Give --budget {wanted}s or more."]
    if best and best.figures and best.figures["ci_high"] > _WIDEST_INTERVAL * best.figures["ci_low"]:
        return [
            f"{where} is too noisy to judge small gains: the interval runs from {best.figures['ci_low']:.3f} to"
            f" {best.figures['ci_high']:.3f}. Give it a longer input, stop other work here, or raise --budget."
        ]
    return []
