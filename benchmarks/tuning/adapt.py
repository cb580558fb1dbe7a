"""What a loop that chooses as it runs costs, against the same loop with its one action fixed."""

import random
import shutil
import tempfile
from pathlib import Path

from benchmarks.tuning.programs import set_up
from compilers.bench import Rejection
from forkwise.output import print_table
from learning.tuning.space import PLAIN
from learning.verdict import compared
from workflows.tuning.clang.forked_builds import ForkedBuilds
from workflows.tuning.clang.forks import Forks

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
            bench, builds = setup.bench, setup.builds
            (loop,) = Forks(ForkedBuilds(bench, builds.recipe(PLAIN, whole=True))).adaptable()
            built = [builds.build(((loop.name, actions),), whole=True) for actions in _BUILDS]
            chance, seconds = random.Random(length), [list[float]() for _ in built]
            # Processor time in turns, since the wall clock could not show so small a cost.
            for found in bench.paired(
                range(len(built)),
                lambda side: built[side].quick_candidate(chance.randrange(100, 2**31)),
                "train",
                _PAIRS,
                chance,
            ):
                for side, outcome in found.items():
                    if isinstance(outcome, Rejection):
                        raise outcome
                    seconds[side].append(bench.seconds(outcome, "train"))
    comparison = compared(*seconds)
    assert comparison
    cost, control = comparison.effect, comparison.control
    interval = f"{1 / cost.ci_high - 1:.2%} to {1 / cost.ci_low - 1:.2%}"
    return [length, f"{1 / cost.speedup - 1:.2%}", interval, f"{1 / control.speedup - 1:.2%}"]
