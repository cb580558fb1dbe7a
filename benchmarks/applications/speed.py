"""The tuner on the test set: beside what a user can do by hand, without its forks, and beside OpenTuner."""

import math
import random
import statistics
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.tuning import rivals, summary
from benchmarks.tuning.figures import by_hand, from_flags, timed
from benchmarks.tuning.programs import kept, set_up, tested, trials_of, tuned_afresh
from benchmarks.tuning.summary import CONTROL, FIFTH, OWN, RIVALS, USUAL, WINNER
from compilers.llvm.linked import Linked
from corpus.catalogue import APPLICATIONS
from corpus.errors import ProgramError
from forkwise.output import print_table, warn
from timing.machine import machine
from warehouse import locations

SECONDS, _PAIRS = 300, 16
_NO_FORKS, _OPENTUNER = "without forks", RIVALS[0]
_TUNINGS = {WINNER: (SECONDS, ""), _NO_FORKS: (SECONDS, "--without forks"), FIFTH: (SECONDS // 5, "")}


def main() -> None:
    folder = locations.home() / "benchmarks" / "applications"
    found = {name: _measured(manifest, folder / name) for name, manifest in tested(APPLICATIONS).items()}
    report(found)


def _measured(manifest: Path, folder: Path) -> dict[str, Any]:
    def tune(side: str) -> dict[str, Any]:
        budget, words = _TUNINGS[side]
        return tuned_afresh(manifest, budget, folder / side, *words.split())[0]

    tunings = {side: kept(folder / f"{side}.json", partial(tune, side)) for side in _TUNINGS}
    history = kept(folder / f"{_OPENTUNER}.json", partial(rivals.search, rivals.opentuner, manifest, SECONDS))
    outs, others = {side: folder / side for side in _TUNINGS}, {_OPENTUNER: history[-1]["leader"]}
    return {"tuning": tunings[WINNER], **kept(folder / "race.json", partial(race, manifest, outs, others))}


def report(found: Mapping[str, Mapping[str, Any]]) -> None:
    races = {name: one["seconds"] for name, one in found.items()}
    summary.table(races, [*((side, OWN) for side in (CONTROL, USUAL, WINNER)), (WINNER, USUAL)])
    summary.table(races, [(WINNER, _NO_FORKS), (_OPENTUNER, OWN), (FIFTH, _OPENTUNER)])
    rows = (
        [
            name,
            round(one["build_seconds"]),
            trials_of(tuning),
            len(tuning["choices"]),
            tuning["speedup"],
            tuning["code_size"],
        ]
        for name, one in found.items()
        for tuning in [one["tuning"]]
    )
    print_table(["application", "seconds to build", "trials", "choices", "stated speedup", "code"], rows)
    codes = [one["code"] for one in found.values()]
    size = statistics.geometric_mean(code.get(WINNER, code[OWN]) / code["-O3"] for code in codes)
    print(f"Code over -O3's: {size:.3f}. Machines:", *{one["machine"] for one in found.values()})


def race(manifest: Path, folders: Mapping[str, Path], others: Mapping[str, Mapping[str, str]]) -> dict[str, Any]:
    """Times the tuned folders and the `others`' choices. Every side is a whole build by the application's command."""
    with set_up(manifest) as setup:
        bench, builder = setup.bench, setup.bench.builder

        def chosen(choices: Mapping[str, str]) -> Linked:
            return setup.race.builds.build(setup.race.space.of(choices), whole=True).linked

        wanted: dict[str, Callable[[], Linked]] = {USUAL: partial(by_hand, setup)}
        wanted |= {side: partial(from_flags, setup, folder) for side, folder in folders.items()}
        wanted |= {side: partial(chosen, choices) for side, choices in others.items()}
        sides = {OWN: builder.plain, CONTROL: builder.plain}
        for side, build in wanted.items():
            try:
                sides[side] = build()
            except ProgramError as error:
                warn(f"{side}: {error}")
        code = {side: linked.code_bytes for side, linked in (sides | {"-O3": chosen({"level": "O3"})}).items()}
        unbuilt = {side: [math.nan] * _PAIRS for side in wanted if side not in sides}
        exes = {side: linked.exe for side, linked in sides.items()}
        seconds = timed(bench, exes, _PAIRS, random.Random(manifest.parent.name)) | unbuilt
        return {"machine": machine(), "seconds": seconds, "code": code, "build_seconds": bench.build_seconds}
