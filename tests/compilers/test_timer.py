"""The timer runtime, fed with chosen samples."""

import os
import subprocess
from collections import Counter

import pytest

from compilers.native import WARNINGS
from compilers.timer.runtime import SOURCE
from compilers.timer.timings import environment, read_timings

DRIVER = r"""
#include "forkwise_timer.c"
static struct forkwise_state state;
__attribute__((used, section(FORKWISE_UNIT_SECTION))) static struct forkwise_unit unit = {7, FORKS, &state};
int main(void) {
  unsigned long long ticks, iterations;
  while (scanf("%llu %llu", &ticks, &iterations) == 2) {
    uint32_t fork = forkwise_choose(&unit);
    printf("%u\n", fork);
    forkwise_record(&unit, fork, ticks, iterations, 1);
  }
}
"""


@pytest.fixture
def feed(toolchain, tmp_path):
    def run(samples, forks=1, seed=1):
        exe, folder = tmp_path / "driver", tmp_path / f"seed{seed}"
        command = [toolchain.clang, *WARNINGS, f"-DFORKS={forks}", f"-I{SOURCE.parent}", "-fuse-ld=lld", "-pthread"]
        subprocess.run([*command, "-xc", "-", "-o", exe], input=DRIVER, text=True, check=True)
        text = "".join(f"{ticks} {iterations}\n" for ticks, iterations in samples)
        env = os.environ | environment(folder, seed)
        order = subprocess.run([exe], input=text, env=env, text=True, capture_output=True, check=True).stdout.split()
        return order, read_timings(folder).cells

    return run


def test_an_interrupt_is_rejected(feed):
    _, cells = feed([(30_000, 100)] * 20 + [(900_000, 100)] + [(30_000, 100)] * 5)
    assert cells.select("samples", "rejected", "ticks").row(0) == (24, 1, 24 * 30_000)


def test_an_interrupt_among_the_first_samples_is_rejected_too(feed):
    _, cells = feed([(30_000, 100), (900_000, 100)] + [(30_000, 100)] * 10)
    assert cells.select("samples", "rejected", "ticks").row(0) == (10, 1, 10 * 30_000)


def test_a_long_entry_is_no_outlier(feed):
    _, cells = feed([(30_000, 100)] * 20 + [(30_000_000, 100_000)])
    assert cells["rejected"].to_list() == [0, 0]


def test_dispatch_is_balanced_and_depends_on_the_seed(feed):
    first, second = (feed([(30_000, 100)] * 601, forks=6, seed=seed)[0][1:] for seed in (1, 2))
    assert set(Counter(first).values()) == {100}
    assert first != second
    # Round-robin dispatch would give each fork only one phase of a periodic caller.
    assert len(set(first[::6])) == 6
