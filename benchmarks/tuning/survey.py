"""Adds random builds with clang to the shipped knowledge base: of the training applications, and of as many libraries
that the figures do not tune.
"""

import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from benchmarks.tuning.programs import TUNED, real_programs, set_up, with_role
from compilers.options import IN_CONTEXT, PGO
from compilers.registry import tuner_class
from corpus.catalogue import APPLICATIONS
from learning.tuning.space import Choices, option_and_unit, terms
from timing.cores import CORES
from warehouse import locations
from warehouse.knowledge import write_knowledge
from warehouse.store import open_store
from workflows.tuning import knowledge
from workflows.tuning.setup import SLOW_BUILD_SECONDS, Setup

# A build costs far more than a run, so each has many choices, and runs several times.
_LEAST_RUNS, _MOST_RUNS, _ROUND_SIZE = 2, 6, 7
_HARM, _COSTLY_SHARE = -0.004, 0.15


@dataclass(frozen=True)
class Plan:
    """The `broad` choices are in most builds that win, so each has its own share of the builds, and its values.

    Any other has the `share`, or less if it is `costly`, as one is that needs a profile of its own.
    """

    broad: Mapping[str, tuple[float, Sequence[str]]]
    costly: Collection[str]
    share: float = 0.3
    trials: int = 24
    building_seconds: float = 75
    running_seconds: float = 35


_CLANG = Plan(
    {
        PGO: (0.85, ["on"]),
        "lto": (0.6, ["full", "thin"]),
        "heap": (0.15, ["mimalloc"]),
        "library-calls": (0.4, ["shortened"]),
        "strings": (0.4, ["compiled"]),
        "versions": (0.4, ["avx2", "avx512"]),
    },
    costly=("level", "speculation"),
)


def main() -> None:
    applications = list(with_role(APPLICATIONS, "train").items())
    for name, manifest in [*applications, *list(real_programs().items())[TUNED : TUNED + len(applications)]]:
        if not is_surveyed(name, "clang"):
            with set_up(manifest, knowledge="others", allow=["heap=mimalloc"]) as setup:
                survey(setup, _CLANG)
    ship()


def is_surveyed(name: str, compiler: str) -> bool:
    trials = open_store(locations.home()).tables.read("trials").filter(program=name)
    return trials["toolchain"].str.starts_with(tuner_class(compiler).family).any()


def ship() -> None:
    """The home's trials join those that are shipped."""
    write_knowledge(knowledge.SHIPPED_FILE, knowledge.everything(open_store(locations.home())))


def survey(setup: Setup, plan: Plan) -> None:
    setup.builds.is_lean = setup.builds.plain.seconds >= SLOW_BUILD_SECONDS
    setup.profile()
    setup.describe()
    race, started, name = setup.race, setup.race.clock.now, setup.bench.program.name
    builds = _builds(setup, plan, chance := random.Random(name))
    while len(race.journal.own) < plan.trials and race.clock.now < started + plan.building_seconds:
        race.build({next(builds): "survey" for _ in CORES})
    running = list({trial.binary: trial for trial in race.journal.own if trial.choices}.values())
    runs = int(plan.running_seconds / (len(running) + 1) / setup.bench.wall("train"))
    for _ in range(min(max(runs, _LEAST_RUNS), _MOST_RUNS)):
        chance.shuffle(running)
        for start in range(0, len(running), _ROUND_SIZE):
            race.round([*running[start : start + _ROUND_SIZE], race.ranking.plain])
    race.save()
    print(f"{name}: {len(race.journal.own)} trials in {race.clock.now:.0f} s", flush=True)


def _builds(setup: Setup, plan: Plan, chance: random.Random) -> Iterator[Choices]:
    """What has harmed the other programs is seldom tried, since it would hide the effects of the rest."""

    def is_kept(choice: tuple[str, str]) -> bool:
        beliefs = [setup.prior("time", term) for term in terms((choice,))]
        is_costly = choice[0] in plan.costly or choice == (PGO, IN_CONTEXT)
        effect = sum(chance.gauss(belief.mean, belief.spread) for belief in beliefs)
        return effect > _HARM and (not is_costly or chance.random() < _COSTLY_SHARE)

    # A choice for one file says nothing of other programs.
    space = setup.race.space.narrowed(lambda name, _: not option_and_unit(name)[1])
    while True:
        broad = {name: chance.choice(values) for name, (share, values) in plan.broad.items() if chance.random() < share}
        yield space.of(broad | dict(filter(is_kept, space.sample(chance, plan.share).items())))
