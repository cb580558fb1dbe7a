"""Tunes each test program, and times the tuned folder beside the program's own build and the best one by hand."""

import math
import random
import statistics
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.toolchains import by_hand
from benchmarks.toolchains.projects import folder_of, manifest_of, names
from benchmarks.tuning import summary
from benchmarks.tuning.programs import kept, set_up_any, trials_of, tuned_afresh
from benchmarks.tuning.summary import CONTROL, HAND, OWN, WINNER
from compilers.bench import Bench, Candidate
from corpus.manifest import Workload
from forkwise.output import print_table
from timing.machine import machine
from timing.outcome import Outcome

SECONDS = {"gcc": 300, "cargo": 900, "jvm": 900}
# The sides are timed in as many rounds as fit into these seconds, within these limits.
_RACE_SECONDS, _LEAST_PAIRS, _MOST_PAIRS, _CHOOSING_PAIRS = 100, 16, 60, 5
_RIVALS = {"race": by_hand.builds, "short": by_hand.for_short_runs, "tunables": by_hand.with_tunables}
_SECOND_RACES = {"jvm": ("short", "the usual flags for short runs"), "cargo": ("tunables", "glibc's tunables")}


def main(compiler: str) -> None:
    report({name: measured(compiler, name, SECONDS[compiler]) for name in names(compiler, "test")})
    if compiler in _SECOND_RACES:
        race, advice = _SECOND_RACES[compiler]
        print(f"By hand, with {advice}:")
        report({name: measured(compiler, name, SECONDS[compiler], race) for name in names(compiler, "test")})


def measured(compiler: str, name: str, budget: int, race: str = "race") -> dict[str, Any]:
    folder, manifest = folder_of(compiler, name), manifest_of(compiler, name)
    tuning = kept(folder / "tuning.json", lambda: tuned_afresh(manifest, budget, folder / WINNER)[0])
    return {"tuning": tuning, **kept(folder / f"{race}.json", partial(_race, manifest, folder / WINNER, race))}


def report(found: Mapping[str, Mapping[str, Any]]) -> None:
    races = {name: one["seconds"] for name, one in found.items()}
    summary.table(races, [*((side, OWN) for side in (CONTROL, HAND, WINNER)), (WINNER, HAND)])

    def row(name: str, one: Mapping[str, Any]) -> list[object]:
        tuning, memory = one["tuning"], (one["peaks"][side] / one["peaks"][OWN] for side in (HAND, WINNER))
        choices = " ".join(f"{choice['choice']}={choice['value']}" for choice in tuning["choices"])
        costs = round(one["build_seconds"]), trials_of(tuning), tuning["speedup"], tuning["code_size"]
        return [name, one["hand"], *memory, *costs, choices]

    head = ["program", HAND, "its memory", "tuned memory", "build, s", "trials", "stated", "code", "choices"]
    print_table(head, (row(*item) for item in found.items()))
    print("Toolchains and machines:", *{f"{one['tuning']['toolchain']}, {one['machine']}" for one in found.values()})


def _race(manifest: Path, out: Path, race: str) -> dict[str, Any]:
    """The build by hand is the one that is fastest on the training workloads."""
    with set_up_any(manifest) as setup, tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        bench, chance = setup.bench, random.Random(manifest.parent.name)
        hand = _RIVALS[race](setup, Path(scratch))
        tried = _runs(bench, hand, "train", _CHOOSING_PAIRS * (len(hand) > 1), chance)
        best = min(hand, key=lambda name: sum(bench.seconds(run, "train") if run else math.inf for run in tried[name]))
        sides = {
            OWN: Candidate(bench.baseline),
            CONTROL: Candidate(bench.baseline),
            HAND: hand[best],
            WINNER: Candidate(setup.builds.built_by(out, {}).exe),
        }
        pairs = min(max(int(_RACE_SECONDS / len(sides) / bench.wall("validate")), _LEAST_PAIRS), _MOST_PAIRS)
        runs = _runs(bench, sides, "validate", pairs, chance)
        return {
            "machine": machine(),
            "build_seconds": setup.builds.plain.seconds,
            "hand": best,
            "seconds": {side: [run.seconds if run else math.nan for run in own] for side, own in runs.items()},
            "peaks": {
                side: statistics.median(run.finished.peak_bytes if run else math.nan for run in own)
                for side, own in runs.items()
            },
        }


def _runs(
    bench: Bench, sides: Mapping[str, Candidate], workload: Workload, pairs: int, chance: random.Random
) -> dict[str, list[Outcome | None]]:
    """None stands for a run that was rejected."""
    rounds = list(bench.paired(sides, sides.__getitem__, workload, pairs, chance))
    return {side: [run if isinstance(run := each.get(side), Outcome) else None for each in rounds] for side in sides}
