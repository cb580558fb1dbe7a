"""Says what a tuning found, stores that, and writes its folder."""

import json
import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from compilers.llvm.builds import Variant
from compilers.llvm.delivery import FLAGS, delivered_files
from compilers.llvm.recipes import Recipe
from corpus.errors import ProgramError
from learning.statistics import paired_speedup
from learning.tuning.space import Choices, label
from learning.tuning.trials import Trial
from learning.validation import BASELINE, CANDIDATE, CONTROL
from learning.verdict import FASTER, NO_DIFFERENCE, NOT_MEASURED, SLOWER, Comparison, compared
from resources.lab import Lab
from resources.programs import Program
from resources.steps.builds import new_build
from resources.tuning.clock import Clock
from resources.tuning.confirm import LEAST_PAIRS, Confirmation
from resources.tuning.folder import Folder
from resources.tuning.inputs import Inputs, inputs_of
from resources.tuning.request import Request, is_portable
from resources.tuning.setup import Setup

# The side of a portable tuning's confirmation that has the plugin.
FULL = "full"
# The plain build against itself.
_UNCHANGED = {"speedup": 1.0, "ci_low": 1.0, "ci_high": 1.0, "p_value": 1.0, "pairs": 0, "control": None}
_WIDEST_INTERVAL = 1.12
# Fewer builds than this say nothing of a space that was not searched to its end.
_TELLING_TRIALS = 10
# Where the scheduler puts a process and its threads can change a shorter run by a tenth.
_SHORT_SECONDS = 0.05
_Z = 1.96


@dataclass(frozen=True)
class Confirmed:
    trial: Trial
    confirmation: Confirmation
    full: Choices

    @property
    def comparison(self) -> Comparison | None:
        """A confirmation that was cut short may show a difference, but not that there is none."""
        found = self.confirmation.comparison()
        return None if found and found.verdict == NO_DIFFERENCE and self.confirmation.pairs < LEAST_PAIRS else found


class Closing:
    """Making one notes the present state. If the folder's figures are of another, they are withdrawn at once."""

    def __init__(self, lab: Lab, program: Program, request: Request, folder: Folder, clock: Clock) -> None:
        self._lab, self._program, self._request, self._folder, self._clock = lab, program, request, folder, clock
        self._inputs = self._inputs_now()
        self._is_same_state = bool(folder.inputs and folder.inputs.is_same_state(self._inputs))
        if not self._is_same_state:
            folder.withdraw_figures()

    def unstarted(self) -> dict[str, Any]:
        advice = (
            f"the --budget of {self._request.budget} ran out before the plain program was built and run."
            " Give --budget 0, which sets no limit, to measure one predicted build and to see how long that takes."
        )
        self._notice_libraries(None)
        result = self._blank() | {"warnings": [] if self._clock.was_interrupted else [advice]}
        return self._kept(result) if self._holds_a_winner() else self._write(result, None, None)

    def close(self, setup: Setup, best: Confirmed | None) -> dict[str, Any]:
        self._notice_libraries(setup)
        race, comparison = setup.race, best.comparison if best else None
        plain, own = race.standing.plain, race.journal.own
        winner = best.trial if best and _wins(setup, best) else plain
        is_measured = bool(comparison) or (not best and _left_nothing_to_confirm(setup))
        doubts = self._doubts(setup, comparison, is_measured) + _too_short(setup, best if winner is not plain else None)
        if not race.goal.admits(winner):
            self._lab.store.database.publish()
            smallest = min(trial.code_bytes for trial in race.journal.trials.values() if trial.passed)
            raise ProgramError(
                f"{self._program.manifest.path}: no build under --max-size, {race.goal.cap} bytes, was confirmed."
                f" The smallest has {smallest} and the plain one {plain.code_bytes}. Raise the cap or the budget."
            )
        measured = comparison.figures() if comparison and best and best.trial is not plain else None
        result = self._blank() | {
            **({"verdict": NO_DIFFERENCE, "outputs_match": True} if is_measured else {}),
            **(
                {"winner": "tuned", **measured} if measured and winner is not plain else {"not_surely_better": measured}
            ),
            "code_bytes": winner.code_bytes,
            "code_size": winner.code_bytes / plain.code_bytes,
            "choices": [_contribution(setup, winner, name, value) for name, value in winner.choices],
            "portable": all(is_portable(*choice) for choice in winner.choices),
            "portable_cost": _portable_cost(setup, best, winner) if self._request.portable and is_measured else None,
            "tuning": race.journal.tuning,
            "trials": len(own),
            "resumed_trials": race.journal.resumed,
            "rejected": [
                {"choices": dict(t.choices), "outcome": t.outcome, "cause": t.cause} for t in own if not t.passed
            ],
            "stale_decisions": setup.stale,
            "counters": setup.description.counters,
            "similar_programs": setup.neighbours() if setup.description.features else [],
            "warnings": [*setup.warnings, *race.warnings, *doubts],
        }
        row = {
            name: result[name] for name in ("winner", "speedup", "ci_low", "ci_high", "verdict", "code_size", "trials")
        }
        row |= {
            "choices": json.dumps(dict(winner.choices)),
            "budget_seconds": self._clock.budget,
            "seconds": result["seconds"],
        }
        times = {
            f"{side}_seconds": best.confirmation.times[side] if best else [] for side in (BASELINE, CONTROL, CANDIDATE)
        }
        race.journal.close(row | times)
        if winner is plain and self._holds_a_winner() and (not is_measured or self._outweighs(setup, comparison)):
            return self._kept(result)
        return self._write(result, setup, None if winner is plain else race.built[winner.choices].recipe)

    def _blank(self) -> dict[str, Any]:
        """The result of a call that measured nothing."""
        return {
            **{"program": self._program.name, "source_key": self._program.key, "objective": self._request.objective},
            **{"winner": "baseline", **_UNCHANGED, "verdict": NOT_MEASURED, "outputs_match": None},
            **{"code_bytes": None, "code_size": 1.0, "choices": [], "not_surely_better": None},
            **{"portable": True, "portable_cost": None, "kept": None},
            **{"tuning": None, "trials": 0, "resumed_trials": 0, "rejected": [], "stale_decisions": 0},
            **{"counters": "none", "similar_programs": []},
            **{"interrupted": self._clock.was_interrupted, "seconds": self._clock.now, "warnings": []},
            **{"flags": str(self._folder.path / FLAGS), "clang": str(self._lab.llvm.toolchain.clang)},
        }

    def _inputs_now(self) -> Inputs:
        return inputs_of(self._program.manifest, self._lab.llvm.toolchain, self._folder.path, self._folder.own_names)

    def _notice_libraries(self, setup: Setup | None) -> None:
        then = self._folder.inputs
        if (
            then
            and then.changed_libraries(self._inputs)
            and not (setup and setup.bench.builder.plain.code_digest() == then.code)
        ):
            self._is_same_state = False
            self._folder.withdraw_figures()

    def _holds_a_winner(self) -> bool:
        return (self._folder.earlier or {}).get("winner") == "tuned"

    def _outweighs(self, setup: Setup, comparison: Comparison | None) -> bool:
        """An earlier winner that this call allows gives way only to evidence as strong as its own."""
        earlier, choices = self._folder.earlier or {}, tuple(sorted(self._folder.choices.items()))
        if not (self._is_same_state and earlier.get("objective") == self._request.objective and setup.allows(choices)):
            return False
        trial = setup.race.journal.trials.get(choices) or Trial(choices, "", code_bytes=earlier["code_bytes"])
        is_weaker = comparison and comparison.verdict != SLOWER and comparison.effect.pairs < earlier["pairs"]
        return setup.race.goal.admits(trial) and bool(is_weaker)

    def _kept(self, result: dict[str, Any]) -> dict[str, Any]:
        earlier, path = self._folder.earlier or {}, self._folder.path
        note = f"nothing new was confirmed, so {path} keeps its earlier flags, whatever options this call had"
        if earlier.get("speedup") is None:
            note += (
                ". Their figures are withdrawn, since they were measured with other sources, flags, compiler or machine"
            )
        kept = {
            "format": earlier["format"],
            "kept": earlier.get("tuning"),
            "environment": earlier.get("environment", {}),
        }
        return (
            result | kept | {"warnings": [*result["warnings"], f"{note}. `forkwise check --time` measures the folder."]}
        )

    def _write(self, result: dict[str, Any], setup: Setup | None, recipe: Recipe | None) -> dict[str, Any]:
        folder, manifest, builder = self._folder, self._program.manifest, setup.bench.builder if setup else None
        units = builder.units if builder else new_build(self._lab, self._program, Variant(), folder.path).units()

        def deliver() -> dict[str, str]:
            variant = recipe.write(folder.path, copies=True) if recipe else Variant()
            own_flags = builder.flags if builder else manifest.build.flags
            return delivered_files(self._lab.llvm.toolchain, manifest, units, own_flags, variant, folder.path)

        inputs = self._inputs.model_copy(update={"code": builder.plain.code_digest() if builder else None})
        return folder.write(deliver, recipe.env if recipe else {}, inputs, result)

    def _doubts(self, setup: Setup, comparison: Comparison | None, is_measured: bool) -> list[str]:
        found = []
        with suppress(ProgramError):
            if changed := self._inputs.changed_files(self._inputs_now()):
                found.append(
                    f"{changed[0]} changed while the program was tuned, so the figures are not of the present files."
                    " If a workload changes it, name it by a path relative to the manifest."
                )
        if self._clock.was_interrupted:
            return found
        if not is_measured:
            wanted = _sufficient_budget(setup)
            found.append(f"the budget was too short to try a build and confirm it. Give --budget {wanted}s or more.")
        elif comparison and (effect := comparison.effect).ci_high > _WIDEST_INTERVAL * effect.ci_low:
            found.append(
                f"{self._program.manifest.path}: [run] validate is too noisy to judge small gains: the interval runs"
                f" from {effect.ci_low:.3f} to {effect.ci_high:.3f}. Give it a longer input, stop other work here,"
                " or raise --budget."
            )
        return found


def _wins(setup: Setup, best: Confirmed) -> bool:
    goal, plain = setup.race.goal, setup.race.standing.plain
    if not (comparison := best.comparison):
        return False
    if not goal.admits(plain):
        return True
    return best.trial.code_bytes < plain.code_bytes if goal.objective == "size" else comparison.verdict == FASTER


def _too_short(setup: Setup, winner: Confirmed | None) -> list[str]:
    manifest = setup.bench.program.manifest
    if not winner or manifest.run.regions or (seconds := min(winner.confirmation.times[CANDIDATE])) > _SHORT_SECONDS:
        return []
    return [
        f"{manifest.path}: [run] validate takes the winner only {1000 * seconds:.0f} ms, so the figure may be further"
        " off than its interval says. Give it a larger input."
    ]


def _left_nothing_to_confirm(setup: Setup) -> bool:
    """Whether all the builds that were tried failed, are the plain program, or are no smaller where that counts."""
    race, plain = setup.race, setup.race.standing.plain
    tried = [trial for trial in race.journal.trials.values() if trial.choices]
    could_win = (
        race.goal.admits(trial)
        and trial.binary != plain.binary
        and race.space.holds(trial.choices)
        and (race.goal.objective == "time" or trial.code_bytes < plain.code_bytes)
        for trial in tried
    )
    has_searched = race.is_exhausted or len(tried) >= _TELLING_TRIALS or not race.clock.budget
    return has_searched and not any(could_win) and not race.clock.was_interrupted


def _sufficient_budget(setup: Setup) -> int:
    """For the start, a profile, a few builds with their runs, and the confirmation, and half as much again."""
    bench = setup.bench
    building = 6 * max(setup.description.whole_seconds, 2 * bench.build_seconds, 1)
    running = 16 * bench.wall("train") + 4 * LEAST_PAIRS * bench.wall("validate")
    return math.ceil(max(1.5 * (setup.ready_at + building + running) + 5, 1.5 * setup.race.clock.budget))


def _portable_cost(setup: Setup, best: Confirmed | None, winner: Trial) -> dict[str, Any] | None:
    """The best build with the plugin against the delivered one. Without `choices`, the best needs no plugin."""
    if not (best and best.full):
        return {"choices": {}, **_UNCHANGED, "verdict": NO_DIFFERENCE, "code_size": 1.0}
    times = best.confirmation.times
    if not (full := times.get(FULL)) or not (against_plain := compared(times[BASELINE], times[CONTROL], full)):
        return None
    found = Comparison(paired_speedup(times[CANDIDATE if winner.choices else BASELINE], full), against_plain.control)
    size = setup.race.journal.trials[best.full].code_bytes / winner.code_bytes
    return {"choices": dict(best.full), **found.figures(), "code_size": size}


def _contribution(setup: Setup, winner: Trial, name: str, value: str) -> dict[str, Any]:
    """The winner against itself without the choice. If that was not built, the other trials give an estimate."""
    race = setup.race
    without = race.space.changed(winner.choices, name, None)
    gain = race.standing.effects.gain(winner.choices, without)
    low, high = (math.exp(gain.mean + sign * _Z * gain.spread) for sign in (-1, 1))
    return {
        **{"choice": name, "value": value, "label": label(name)},
        **{"contribution": math.exp(gain.mean), "ci_low": low, "ci_high": high, "measured": race.is_tried(without)},
        "price": setup.offered[name].values[value].price if name in setup.offered else None,
    }
