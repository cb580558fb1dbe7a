"""The tuner and the shipped models on the test set, beside what a user can do by hand."""

import math
import random
import statistics
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from benchmarks.tuning import summary
from benchmarks.tuning.figures import by_hand, from_flags, timed
from benchmarks.tuning.programs import kept, set_up, tested, trials_of, tuned_afresh
from benchmarks.tuning.summary import CONTROL, USUAL, WINNER
from compilers.llvm.builds import Variant
from compilers.llvm.linked import Linked
from corpus.catalogue import APPLICATIONS
from corpus.errors import ProgramError
from forkwise.output import print_table, warn
from timing.machine import machine
from warehouse import locations

_OWN, _LTO, _MODELS = "own build", "LTO", "models"
_SECONDS, _PAIRS = 300, 12


def main() -> None:
    folder = locations.home() / "benchmarks" / "applications"
    found = {name: _measured(manifest, folder / name) for name, manifest in tested(APPLICATIONS).items()}
    report(found)


def _measured(manifest: Path, folder: Path) -> dict[str, Any]:
    tuning = kept(folder / "tuning.json", lambda: tuned_afresh(manifest, _SECONDS, folder / "tuned")[0])
    return {"tuning": tuning, **kept(folder / "race.json", lambda: _race(manifest, folder / "tuned"))}


def report(found: Mapping[str, Mapping[str, Any]]) -> None:
    columns = [*((side, _OWN) for side in (CONTROL, _MODELS, _LTO, USUAL, WINNER)), (WINNER, USUAL)]
    summary.table({name: one["seconds"] for name, one in found.items()}, columns)
    rows = (
        [name, tuning["baseline"]["level"], round(one["build_seconds"]), trials_of(tuning), tuning["speedup"]]
        for name, one in found.items()
        for tuning in [one["tuning"]]
    )
    print_table(["application", "own level", "seconds to build", "trials", "stated speedup"], rows)
    size = statistics.geometric_mean(one["tuning"]["code_size"] for one in found.values())
    print(f"Code size: {size:.3f}. Machines:", *{one["machine"] for one in found.values()})


def _race(manifest: Path, tuned: Path) -> dict[str, Any]:
    """Every side is a whole build by the application's own command."""
    with set_up(manifest) as setup:
        bench, builder = setup.bench, setup.bench.builder
        wanted: dict[str, Callable[[], Linked]] = {
            _MODELS: lambda: setup.race.builds.build((("models", "unroll+branch"),), whole=True).linked,
            _LTO: lambda: builder.build(
                builder.new_folder(), Variant(_LTO, ["-flto"], needs_lld=True), None, whole=True
            ),
            USUAL: lambda: by_hand(setup),
            WINNER: lambda: from_flags(setup, tuned),
        }
        sides = {_OWN: builder.plain, CONTROL: builder.plain}
        for side, build in wanted.items():
            try:
                sides[side] = build()
            except ProgramError as error:
                warn(f"{side}: {error}")
        unbuilt = {side: [math.nan] * _PAIRS for side in wanted if side not in sides}
        seconds = timed(bench, sides, _PAIRS, random.Random(manifest.parent.name)) | unbuilt
        return {"machine": machine(), "seconds": seconds, "build_seconds": bench.build_seconds}
