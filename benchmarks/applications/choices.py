"""What single further choices add to PGO with LTO, on the training applications."""

import math
import random
import statistics
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.tuning.programs import kept, set_up, with_role
from compilers.bench import Candidate, Rejection
from compilers.options import Setting
from compilers.timer.timings import TimingsError
from corpus.catalogue import APPLICATIONS
from corpus.errors import ProgramError
from forkwise.output import print_table, warn
from learning.tuning.space import FORKS, LAYOUT, Choices
from timing.outcome import Outcome
from timing.process import in_parallel
from warehouse import locations
from workflows.tuning.clang.forked_builds import ForkedBuilds
from workflows.tuning.clang.forks import Forks
from workflows.tuning.clang.placing import placed
from workflows.tuning.clang.setup import ClangSetup
from workflows.tuning.search import MOST_ORDERS

_ROUNDS, _BASE, _CONTROL, _WHOLE = 8, "base", "A/A", "all files"
_OFFERED = ("heap=huge", "heap=mimalloc", "library-calls=shortened", "strings=compiled")
# These are not in the space.
_OTHERS = {
    "splitting": Setting(llvm=["-enable-split-machine-functions"]),
    "specialisation": Setting(link=["-Wl,-plugin-opt=-funcspec-min-function-size=40,-plugin-opt=-funcspec-on-address"]),
    "interprocedural registers": Setting(llvm=["-enable-ipra"]),
    "vtable profiles": Setting(
        ["-flto", "-fwhole-program-vtables"],
        llvm=["-enable-vtable-value-profiling", "-enable-vtable-profile-use"],
        needs_lld=True,
        own_profile=True,
    ),
}


def main() -> None:
    folder = locations.home() / "benchmarks" / "choices"
    found = {
        name: kept(folder / f"{name}.json", partial(_speedups, path))
        for name, path in with_role(APPLICATIONS, "train").items()
    }
    columns = [_CONTROL, _WHOLE, *_OFFERED, *_OTHERS, FORKS, LAYOUT]
    rows = [[name, *(one.get(column, "") for column in columns)] for name, one in found.items()]
    for name, mean in (("geomean", statistics.geometric_mean), ("median", statistics.median)):
        rows.append([name, *(mean([one[column] for one in found.values() if column in one]) for column in columns)])
    print_table(["application", *columns], rows)


def _speedups(manifest: Path) -> dict[str, float]:
    """On fresh runs of the training workload, built and timed as in the search. A build that fails has none."""
    with set_up(manifest, allow=["heap=mimalloc"]) as setup:
        setup.profile()
        setup.describe()
        race, base = setup.race, setup.pgo_lto()
        setup.builds.offered = {
            **setup.builds.offered,
            **{n: replace(setup.builds.offered["level"], values={"on": s}) for n, s in _OTHERS.items()},
        }
        wanted: dict[str, Callable[[], Choices]] = {
            **{name: partial(race.space.changed, base, *name.split("=")) for name in _OFFERED},
            **dict.fromkeys((_BASE, _WHOLE), lambda: base),
            **{name: partial(tuple, [*base, (name, "on")]) for name in _OTHERS},
            FORKS: partial(_forked, setup),
            LAYOUT: lambda: placed(race, setup.builds, race.build({base: "usual"}, whole=True)[0], MOST_ORDERS) or base,
        }

        def build(name: str) -> Candidate | None:
            try:
                choices = wanted[name]()
                if name in _OFFERED and choices == base:
                    return None
                is_whole = name in (_WHOLE, LAYOUT)
                known = race.built.get(choices) if is_whole else None
                return (known or setup.builds.build(choices, whole=is_whole)).candidate()
            except (ProgramError, Rejection, TimingsError) as error:
                warn(f"{name}: {error}")
                return None

        # These two take timings of their own.
        built = {name: build(name) for name in (FORKS, LAYOUT, _BASE)}
        built |= zip(rest := [name for name in wanted if name not in built], in_parallel(build, rest), strict=True)
        sides = {name: side for name, side in (built | {_CONTROL: built[_BASE]}).items() if side}
        logs: dict[str, list[float]] = {name: [] for name in sides}
        for outcomes in setup.bench.paired(sides, sides.__getitem__, "train", _ROUNDS, random.Random(0)):
            seconds = {n: setup.bench.seconds(o, "train") for n, o in outcomes.items() if isinstance(o, Outcome)}
            for name, own in seconds.items():
                logs[name].append(math.log(seconds[_WHOLE if name == LAYOUT else _BASE] / own))
        return {name: math.exp(statistics.median(own)) for name, own in logs.items() if len(own) == _ROUNDS}


def _forked(setup: ClangSetup) -> Choices:
    """With all the decisions that won their forks."""
    race, base = setup.race, setup.pgo_lto()
    recipe = setup.builds.recipe(race.space.changed(base, "lto", None), whole=False)
    forks = Forks(ForkedBuilds(setup.bench, recipe), race.space.values.get("versions", ()))
    found = [{}, *forks.of_loops(adapt=False, settled={})][-1] | forks.of_calls()
    print(*(f"  {name} {action} {share:.3f}" for (name, action), share in found.items()), sep="\n")
    race.offer(dict(list(found)))
    return race.space.of(dict([*base, *found]))
