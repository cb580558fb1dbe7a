"""Starts the shipped knowledge base with random builds of the training applications, and of as many libraries that
the figures do not tune.
"""

import random
from collections.abc import Iterator

from benchmarks.tuning.programs import TUNED, real_programs, set_up, with_role
from compilers.options import IN_CONTEXT, PGO
from corpus.catalogue import APPLICATIONS
from learning.tuning.space import Choices, terms
from timing.cores import CORES
from warehouse import locations
from warehouse.store import open_store
from workflows.tuning import knowledge
from workflows.tuning.clang.setup import ClangSetup
from workflows.tuning.setup import SLOW_BUILD_SECONDS

_TRIALS, _SECONDS, _RUNNING_SECONDS = 24, 75, 35
# A build costs far more than a run, so each has many choices, and runs several times.
_SHARE, _LEAST_RUNS, _MOST_RUNS, _ROUND_SIZE = 0.3, 2, 6, 7
_HARM = -0.004
# The broad choices are in most builds that win.
_BROAD = {
    PGO: (0.85, ["on"]),
    "lto": (0.6, ["full", "thin"]),
    "heap": (0.15, ["mimalloc"]),
    "library-calls": (0.4, ["shortened"]),
    "strings": (0.4, ["compiled"]),
    "versions": (0.4, ["avx2", "avx512"]),
}
# These need a profile of their own, which doubles the cost of a build.
_COSTLY, _COSTLY_SHARE = ("level", "speculation"), 0.15


def main() -> None:
    store = open_store(locations.home())
    tried = set(store.tables.read("trials")["program"])
    applications = list(with_role(APPLICATIONS, "train").items())
    for name, manifest in [*applications, *list(real_programs().items())[TUNED : TUNED + len(applications)]]:
        if name in tried:
            continue
        with set_up(manifest, knowledge="others", allow=["heap=mimalloc"]) as setup:
            setup.builds.is_lean = setup.bench.build_seconds >= SLOW_BUILD_SECONDS
            setup.profile()
            setup.describe()
            race, started = setup.race, setup.race.clock.now
            builds = _builds(setup, chance := random.Random(name))
            while len(race.journal.own) < _TRIALS and race.clock.now < started + _SECONDS:
                race.build({next(builds): "survey" for _ in CORES})
            running = list({trial.binary: trial for trial in race.journal.own if trial.choices}.values())
            runs = int(_RUNNING_SECONDS / (len(running) + 1) / setup.bench.wall("train"))
            for _ in range(min(max(runs, _LEAST_RUNS), _MOST_RUNS)):
                chance.shuffle(running)
                for start in range(0, len(running), _ROUND_SIZE):
                    race.round([*running[start : start + _ROUND_SIZE], race.ranking.plain])
            race.save()
            print(f"{name}: {len(race.journal.own)} trials in {race.clock.now:.0f} s", flush=True)
    print(knowledge.export_to(store, knowledge.SHIPPED_FILE))


def _builds(setup: ClangSetup, chance: random.Random) -> Iterator[Choices]:
    """What has harmed the other programs is seldom tried, since it would hide the effects of the rest."""

    def is_kept(choice: tuple[str, str]) -> bool:
        beliefs = [setup.prior("time", term) for term in terms((choice,))]
        is_costly = choice[0] in _COSTLY or choice == (PGO, IN_CONTEXT)
        effect = sum(chance.gauss(belief.mean, belief.spread) for belief in beliefs)
        return effect > _HARM and (not is_costly or chance.random() < _COSTLY_SHARE)

    space = setup.race.space
    while True:
        broad = {name: chance.choice(values) for name, (share, values) in _BROAD.items() if chance.random() < share}
        yield space.of(broad | dict(filter(is_kept, space.sample(chance, _SHARE).items())))
