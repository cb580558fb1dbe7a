"""What a loop that chooses as it runs costs, against the same loop with its one action fixed."""

import random
import shutil
import tempfile
from pathlib import Path

from benchmarks.tuning.programs import set_up
from forkwise.output import print_table
from learning.statistics import paired_speedup
from learning.tuning.space import PLAIN
from resources.tuning.forks import Forks
from timing.workload import Outcome

# The shortest is the least work that qualifies.
_LENGTHS = (128, 512, 4096)
_PAIRS = 24
# Fixed, its A/A control, and adaptive. Both forks are the same code, so that nothing but the choosing differs.
_BUILDS = "unroll4", "unroll4", "unroll4,unroll4"


def main() -> None:
    print_table(["iterations an entry", "overhead", "95% interval", "A/A control"], map(_row, _LENGTHS))


def _row(length: int) -> list[object]:
    with tempfile.TemporaryDirectory(prefix="forkwise-") as folder:
        shutil.copy(Path(__file__).with_name("adaptive.c"), folder)
        build = 'sources = "*.c"\nflags = "-O3 -Wall -Wextra -Werror"'
        workloads = f'train = "{{exe}} {length}"\nvalidate = "{{exe}} {length}"'
        (manifest := Path(folder, "program.toml")).write_text(
            f'name = "adaptive"\n[build]\n{build}\n[run]\n{workloads}\n'
        )
        with set_up(manifest) as setup:
            bench, builds = setup.bench, setup.race.builds
            (loop,) = Forks(bench, builds, builds.recipe(PLAIN, whole=True)).adaptable()
            built = [builds.build(((loop.name, actions),), whole=True) for actions in _BUILDS]
            chance, seconds = random.Random(length), [list[float]() for _ in built]
            for _ in range(_PAIRS):
                order = chance.sample(range(len(built)), len(built))
                outcomes = bench.race([built[side].side(chance.randrange(100, 2**31)) for side in order], "validate")
                for side, outcome in zip(order, outcomes, strict=True):
                    if not isinstance(outcome, Outcome):
                        raise outcome
                    seconds[side].append(bench.seconds(outcome))
    control, cost = (paired_speedup(side, seconds[0]) for side in seconds[1:])
    interval = f"{cost.ci_low - 1:.2%} to {cost.ci_high - 1:.2%}"
    return [length, f"{cost.speedup - 1:.2%}", interval, f"{control.speedup - 1:.2%}"]
