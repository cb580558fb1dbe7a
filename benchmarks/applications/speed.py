"""The tuner and the shipped models on the test set, beside what a user can do by hand."""

import math
import random
import statistics
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchmarks.tuning import summary
from benchmarks.tuning.figures import by_hand, from_flags
from benchmarks.tuning.programs import kept, set_up, tuned_afresh
from benchmarks.tuning.summary import CONTROL, USUAL, WINNER
from compilers.llvm.builds import Variant
from corpus.catalogue import APPLICATIONS, find_manifests
from corpus.manifest import load_manifest
from forkwise.output import print_table
from timing.machine import machine
from timing.outcome import Outcome
from warehouse import locations
from workflows.tuning.bench import Candidate

_OWN, _LTO, _MODELS = "own build", "LTO", "models"
_SECONDS, _PAIRS = 300, 12


def main() -> None:
    folder = locations.home() / "benchmarks" / "applications"
    tested = {
        n: path for n, path in find_manifests(APPLICATIONS).items() if load_manifest(path).learning.role == "test"
    }
    found = {name: measured(manifest, folder / name, _SECONDS) for name, manifest in tested.items()}
    report(found)


def measured(manifest: Path, folder: Path, seconds: int) -> dict[str, Any]:
    tuning = kept(folder / "tuning.json", lambda: tuned_afresh(manifest, seconds, folder / "tuned")[0])
    return {"tuning": tuning, **kept(folder / "race.json", lambda: _race(manifest, folder / "tuned"))}


def report(found: Mapping[str, Mapping[str, Any]]) -> None:
    columns = [*((side, _OWN) for side in (CONTROL, _MODELS, _LTO, USUAL, WINNER)), (WINNER, USUAL)]
    summary.table({name: one["seconds"] for name, one in found.items()}, columns)
    rows = (
        [name, round(one["build_seconds"]), one["tuning"]["trials"], one["tuning"]["verdict"], one["tuning"]["speedup"]]
        for name, one in found.items()
    )
    print_table(["application", "seconds to build", "trials", "verdict", "stated speedup"], rows)
    size = statistics.geometric_mean(one["tuning"]["code_size"] for one in found.values())
    print(f"Code size: {size:.3f}. Machines:", *{one["machine"] for one in found.values()})


def _race(manifest: Path, tuned: Path) -> dict[str, Any]:
    """Every side is a whole build by the application's own command."""
    with set_up(manifest) as setup:
        bench, builder = setup.bench, setup.bench.builder
        sides = {
            _OWN: builder.plain,
            CONTROL: builder.plain,
            _MODELS: setup.race.builds.build((("models", "unroll+branch"),), whole=True).linked,
            _LTO: builder.build(builder.new_folder(), Variant(_LTO, ["-flto"], needs_lld=True), None, whole=True),
            USUAL: by_hand(setup),
            WINNER: from_flags(setup, tuned),
        }

        def delivered(side: str) -> Candidate:
            return Candidate(sides[side].exe, is_plain=side in (_OWN, CONTROL))

        rounds = list(bench.paired(sides, delivered, "validate", _PAIRS, random.Random(manifest.parent.name)))
        seconds = {
            side: [run.seconds if isinstance(run := each.get(side), Outcome) else math.nan for each in rounds]
            for side in sides
        }
        return {"machine": machine(), "seconds": seconds, "build_seconds": bench.build_seconds}
