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
from compilers.cc.linked import Linked
from corpus.catalogue import APPLICATIONS
from corpus.errors import ProgramError
from forkwise.output import print_table, warn
from learning.tuning.space import Site
from timing.machine import machine
from warehouse import locations

SECONDS = 300
# The sides are timed in as many rounds as fit into these seconds, within these limits.
_RACE_SECONDS, _LEAST_PAIRS, _MOST_PAIRS = 240, 16, 60
_NO_FORKS, _OPENTUNER = "without forks", RIVALS[0]
_TUNINGS = {WINNER: (SECONDS, ""), _NO_FORKS: (SECONDS, "--without forks"), FIFTH: (SECONDS // 5, "")}


def main() -> None:
    report({name: _measured(manifest) for name, manifest in tested(APPLICATIONS).items()})


def folder_of(manifest: Path) -> Path:
    return locations.home() / "benchmarks" / "applications" / manifest.parent.name


def tuning(manifest: Path, side: str = WINNER) -> dict[str, Any]:
    """Its result. The tuned folder has the side's name."""
    (budget, words), out = _TUNINGS[side], folder_of(manifest) / side
    return dict(kept(out.with_suffix(".json"), lambda: tuned_afresh(manifest, budget, out, *words.split())[0]))


def _measured(manifest: Path) -> dict[str, Any]:
    folder, tunings = folder_of(manifest), {side: tuning(manifest, side) for side in _TUNINGS}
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
            len(one["seconds"][OWN]),
            trials_of(result),
            len(result["choices"]),
            sum(bool(Site.named(choice["choice"])) for choice in result["choices"]),
            result["speedup"],
            result["code_size"],
        ]
        for name, one in found.items()
        for result in [one["tuning"]]
    )
    head = ["application", "seconds to build", "rounds", "trials", "choices", "from forks", "stated speedup", "code"]
    print_table(head, rows)
    print(f"{USUAL} has no LTO for:", *(name for name, one in found.items() if not one["has_lto"]))
    codes = [one["code"] for one in found.values()]
    size = statistics.geometric_mean(code.get(WINNER, code[OWN]) / code["-O3"] for code in codes)
    print(f"Code over -O3's: {size:.3f}. Machines:", *{one["machine"] for one in found.values()})


def race(manifest: Path, folders: Mapping[str, Path], others: Mapping[str, Mapping[str, str]]) -> dict[str, Any]:
    """Times the tuned folders and the `others`' choices. Every side is a whole build by the application's command."""
    with set_up(manifest) as setup:
        bench, builder = setup.bench, setup.bench.builder

        def chosen(choices: Mapping[str, str]) -> Linked:
            return setup.builds.build(setup.race.space.of(choices), whole=True).linked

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
        pairs = min(max(int(_RACE_SECONDS / len(sides) / bench.wall("validate")), _LEAST_PAIRS), _MOST_PAIRS)
        unbuilt = {side: [math.nan] * pairs for side in wanted if side not in sides}
        exes = {side: linked.exe for side, linked in sides.items()}
        seconds = timed(bench, exes, pairs, random.Random(manifest.parent.name)) | unbuilt
        about = {"machine": machine(), "build_seconds": bench.build_seconds}
        has_lto = USUAL in sides and "-flto" in sides[USUAL].build.variant.flags
        return about | {"seconds": seconds, "code": code, "has_lto": has_lto}
