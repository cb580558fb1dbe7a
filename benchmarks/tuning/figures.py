"""Tunes each program with its own trials left out, and times the results again, on the validation workload."""

import json
import math
import random
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.tuning import rivals, summary
from benchmarks.tuning.programs import RIVALLED, TUNED, kept, real_programs, set_up, tuned_afresh
from benchmarks.tuning.summary import CONTROL, EARLY, FIFTH, FOCUSED, MARKS, PLAIN, PREDICTED, RIVALS, USUAL, WINNER
from compilers.bench import Bench, Candidate, Name
from compilers.cc.builds import Variant
from compilers.cc.linked import Linked
from compilers.options import Setting
from corpus.errors import ProgramError
from forkwise.output import warn
from learning.tuning.space import Site
from timing.machine import machine
from timing.outcome import Outcome
from timing.process import in_parallel
from warehouse import locations
from warehouse.knowledge import read_knowledge, together, write_knowledge
from workflows.tuning.clang.setup import ClangSetup
from workflows.tuning.knowledge import SHIPPED_FILE

_SECONDS = 300
_PAIRS, _CURVE_PAIRS = 12, 6


def main() -> None:
    programs = list(real_programs().items())[:TUNED]
    folder = locations.home() / "benchmarks" / "tuning"
    # Each tuning joins the knowledge base, so those with rivals come last.
    found = {
        name: _program(manifest, folder / name, index < RIVALLED)
        for index, (name, manifest) in reversed(list(enumerate(programs)))
    }
    summary.report(dict(sorted(found.items())), folder / "search.svg")


def _program(manifest: Path, folder: Path, is_rivalled: bool) -> dict[str, Any]:
    budgets = {WINNER: _SECONDS, PREDICTED: 0, **({FIFTH: _SECONDS // 5} if is_rivalled else {})}
    outs = {name: folder / str(budget) for name, budget in budgets.items()}
    tunings = {
        name: kept(folder / f"{budget}.json", lambda: _tune(manifest, budget, outs[name]))  # noqa: B023
        for name, budget in budgets.items()
    }
    histories = {FOCUSED: tunings[WINNER]["history"]}
    for name, searcher in zip(RIVALS, (rivals.opentuner, rivals.at_random) * is_rivalled, strict=False):
        histories[name] = kept(folder / f"{name}.json", lambda: rivals.search(searcher, manifest, _SECONDS))  # noqa: B023
    others = {n: histories[n][-1]["leader"] for n in RIVALS * is_rivalled}
    if is_rivalled:
        # A trial's time is that of its build, so the leader is only sure to be known when the next one is built.
        early = [trial["leader"] for trial in histories[FOCUSED] if trial["seconds"] <= _SECONDS // 5]
        others[EARLY] = early[-2] if len(early) > 1 else {}
    found = {"tunings": tunings, **kept(folder / "race.json", lambda: _race(manifest, outs, others, _PAIRS))}
    if not is_rivalled:
        return found
    marks = {
        f"{name} {mark}": history[min(mark, len(history)) - 1]["leader"]
        for name, history in histories.items()
        for mark in MARKS
    }
    return found | {
        "trials": {name: len(history) for name, history in histories.items()},
        "marks": kept(folder / "marks.json", lambda: _race(manifest, {}, marks, _CURVE_PAIRS))["seconds"],
    }


def _tune(manifest: Path, budget: int, out: Path) -> dict[str, Any]:
    result, knowledge = tuned_afresh(manifest, budget, out)
    if budget == _SECONDS:
        write_knowledge(SHIPPED_FILE, together(read_knowledge(SHIPPED_FILE), knowledge))
    rows = knowledge["trials"].sort("number")[1:]
    history = [{"seconds": at, "leader": json.loads(leader)} for at, leader in rows["at_seconds", "leader"].rows()]
    return dict(result, history=history)


def _race(
    manifest: Path, outs: Mapping[str, Path], wanted: Mapping[str, Mapping[str, str]], pairs: int
) -> dict[str, Any]:
    """A folder's build is made by its own compilers."""
    with set_up(manifest) as setup:
        bench, race, chance = setup.bench, setup.race, random.Random(manifest.parent.name)
        for choices in wanted.values():
            race.offer({name: value for name, value in choices.items() if Site.named(name)})
        distinct = sorted({race.space.of(choices) for choices in wanted.values()} - {()})
        built = in_parallel(lambda choices: setup.builds.build(choices, whole=True).linked, distinct)
        sides: dict[object, Linked] = {PLAIN: bench.builder.plain, CONTROL: bench.builder.plain}
        sides |= zip(distinct, built, strict=True)
        sides |= zip(outs, in_parallel(lambda out: from_flags(setup, out), outs.values()), strict=True)
        sides |= {USUAL: by_hand(setup)} if outs else {}
        seconds = timed(bench, {side: linked.exe for side, linked in sides.items()}, pairs, chance)
        keys = {name: name for name in (PLAIN, CONTROL, *outs, *[USUAL] * bool(outs))} | {
            n: race.space.of(c) or CONTROL for n, c in wanted.items()
        }
        return {
            "machine": machine(),
            "seconds": {name: seconds[key] for name, key in keys.items()},
            "code_bytes": {name: sides[key].code_bytes for name, key in keys.items()},
        }


def timed(bench: Bench, sides: Mapping[Name, Path], pairs: int, chance: random.Random) -> dict[Name, list[float]]:
    """Each side's seconds in each round of the validation workload, or NaN where it was rejected."""

    def delivered(side: Name) -> Candidate:
        return Candidate(sides[side], is_plain=sides[side] == bench.baseline)

    rounds = list(bench.paired(sides, delivered, "validate", pairs, chance))
    return {
        side: [run.seconds if isinstance(run := each.get(side), Outcome) else math.nan for each in rounds]
        for side in sides
    }


def by_hand(setup: ClangSetup, *link_flags: str) -> Linked:
    """PGO with LTO at -O3 as a user would have them, without the precautions that the tuner's own choices take.

    Where the program does not build with LTO, the user would keep the profile.
    """
    builder = setup.bench.builder
    recipe = setup.builds.recipe(setup.race.space.of({"level": "O3", "pgo": "on"}), whole=True, counts_selects=True)
    level = [setting for setting in recipe.settings if setting.own_profile]

    def build(*more: Setting) -> Linked:
        variant = replace(recipe, settings=[*level, Setting(link=link_flags), *more]).write(
            folder := builder.new_folder()
        )
        return builder.build(folder, variant, None, whole=True)

    try:
        return build(Setting(["-flto"], needs_lld=True))
    except ProgramError as error:
        warn(f"{USUAL} is without LTO: {error}")
        return build()


def from_flags(setup: ClangSetup, out: Path) -> Linked:
    builder = setup.bench.builder
    return builder.build(builder.new_folder(), Variant("tuned", tuned=out), None, whole=True)
