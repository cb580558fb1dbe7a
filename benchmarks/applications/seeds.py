"""How much the result of a tuning depends on its seed."""

import math
import statistics
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.applications.speed import SECONDS, folder_of, race, tuning
from benchmarks.tuning import summary
from benchmarks.tuning.programs import in_hash_order, kept, tested, tuned_afresh
from benchmarks.tuning.summary import CONTROL, OWN, USUAL, WINNER
from corpus.catalogue import APPLICATIONS
from forkwise.output import print_table, warn
from warehouse import locations

_PROGRAMS, _SEEDS = 5, [f"seed {seed}" for seed in range(5)]


def main() -> None:
    programs = list(in_hash_order(tested(APPLICATIONS)).items())[:_PROGRAMS]
    rows = []
    for name, manifest in programs:
        folder = locations.home() / "benchmarks" / "seeds" / name
        # The default seed's is that of the benchmark `applications`.
        tuning(manifest)
        outs = {_SEEDS[0]: folder_of(manifest) / WINNER}
        for seed, side in enumerate(_SEEDS[1:], 1):
            outs[side] = folder / str(seed)
            kept(folder / f"{seed}.json", partial(_tuning, manifest, outs[side], seed))
        seconds = kept(folder / "race.json", partial(race, manifest, outs, {}))["seconds"]
        if any(map(math.isnan, seconds[USUAL])):
            warn(f"{name} is left out, since {USUAL} failed.")
            continue
        each = [summary.speedup(seconds, side, USUAL) for side in _SEEDS]
        rows.append(
            [name, summary.speedup(seconds, CONTROL, OWN), *each, statistics.median(each), max(each) / min(each)]
        )
    print_table([f"over {USUAL}", CONTROL, *_SEEDS, "median", "best over worst"], rows)


def _tuning(manifest: Path, out: Path, seed: int) -> dict[str, Any]:
    return tuned_afresh(manifest, SECONDS, out, "--seed", seed)[0]
