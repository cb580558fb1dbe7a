"""Makes the shipped knowledge base: random builds of every real program, and all tunings in this warehouse."""

import random
from collections.abc import Iterator

import polars as pl

from benchmarks.tuning.programs import new_lab, real_programs, set_up
from compilers.cores import CORES
from learning.tuning.space import Choices, Space
from resources.tuning import knowledge
from resources.tuning.builds import PGO

_TRIALS, _SECONDS = 48, 75
# Few choices at a time, so that one bad one does not hide the others. The broad ones are in most builds that win.
_SHARE = 0.12
_BROAD = {PGO: (0.75, ["on"]), "lto": (0.4, ["full"]), "versions": (0.4, ["avx2", "avx512"])}


def main() -> None:
    lab = new_lab()
    for name, manifest in real_programs().items():
        if (
            not lab.store.tables.scan("trials")
            .filter(pl.col("strategy") == "survey", program=name)
            .collect()
            .is_empty()
        ):
            continue
        with set_up(manifest) as setup:
            setup.describe()
            race, started = setup.race, setup.race.clock.now
            builds = _builds(race.space, random.Random(name))
            race.round([trial for trial in race.journal.own if trial.choices])
            while len(race.journal.own) < _TRIALS and race.clock.now < started + _SECONDS:
                race.attempt({next(builds): "survey" for _ in range(2 * len(CORES))}, rounds=1)
            race.save()
            print(f"{name}: {len(race.journal.own)} trials in {race.clock.now:.0f} s", flush=True)
    print(knowledge.export_to(lab, knowledge.SHIPPED_FILE))


def _builds(space: Space, chance: random.Random) -> Iterator[Choices]:
    while True:
        broad = {name: chance.choice(values) for name, (share, values) in _BROAD.items() if chance.random() < share}
        yield space.of(broad | space.sample(chance, _SHARE))
