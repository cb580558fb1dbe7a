"""How much the result of a tuning depends on its seed."""

import math
import statistics
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.applications.speed import race
from benchmarks.tuning import summary
from benchmarks.tuning.programs import kept, tested, trials_of, tuned_afresh
from benchmarks.tuning.summary import CONTROL, OWN, USUAL
from corpus.catalogue import APPLICATIONS
from forkwise.output import print_table, warn
from warehouse import locations

# The test applications that build fastest. The others get too few trials for a seed to matter.
_PROGRAMS = ("potrace", "tidy", "voro", "regex", "nasm")
_SECONDS, _SEEDS = 180, [f"seed {seed}" for seed in range(5)]


def main() -> None:
    manifests, races, rows = tested(APPLICATIONS), {}, []
    for name in _PROGRAMS:
        manifest, folder = manifests[name], locations.home() / "benchmarks" / "seeds" / name
        outs = {side: folder / str(seed) for seed, side in enumerate(_SEEDS)}
        results = [
            kept(out.with_suffix(".json"), partial(_tuning, manifest, out, seed))
            for seed, out in enumerate(outs.values())
        ]
        seconds = races[name] = kept(folder / "race.json", partial(race, manifest, outs, {}))["seconds"]
        if any(map(math.isnan, seconds[USUAL])):
            warn(f"{name} is left out, since {USUAL} failed.")
            continue
        each = [summary.speedup(seconds, side, USUAL) for side in _SEEDS]
        searches = (f"{trials_of(result)}, {len(result['choices'])}" for result in results)
        rows.append([name, *searches, statistics.median(each), max(each) / min(each)])
    summary.table(races, [(CONTROL, OWN), *((side, USUAL) for side in _SEEDS)])
    print_table(["trials, choices", *_SEEDS, f"median over {USUAL}", "best over worst"], rows)


def _tuning(manifest: Path, out: Path, seed: int) -> dict[str, Any]:
    return tuned_afresh(manifest, _SECONDS, out, "--seed", seed)[0]
