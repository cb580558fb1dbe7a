import platform

import pytest

from benchmarks.daily import csmith_tuned
from benchmarks.daily.csmith import check
from benchmarks.daily.csmith_programs import RandomProgram

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the pinned Csmith is for x86-64")


def test_random_programs_print_the_same_with_forks_and_with_the_models():
    results = list(filter(None, (check(seed) for seed in range(1, 7))))
    assert [result.problem for result in results] == [None] * len(results)
    assert sum(result.forks for result in results) > 0 < sum(result.decisions for result in results)


def test_larger_programs_print_the_same_at_random_points_of_the_tuners_space(tmp_path):
    tuner = csmith_tuned.new_tuner(tmp_path)
    covered, decisions = set(), 0
    # What a seed draws depends on the space, and so on the processor.
    for result in filter(None, (csmith_tuned.check(tuner, seed) for seed in range(1, 30))):
        assert result.problem is None
        covered, decisions = covered | set(result.covered), decisions + result.decisions
        if len(covered) > 20 and decisions:
            break
    assert covered <= set(tuner.every_choice())
    assert len(covered) > 20
    assert decisions > 0


def test_a_tuned_build_that_prints_something_else_counts_as_a_difference(tmp_path, monkeypatch):
    program = RandomProgram('#include <stdio.h>\nint main(void) { printf("%d", __OPTIMIZE_SIZE__); }', "0")
    monkeypatch.setattr(csmith_tuned, "random_program", lambda *_: program)
    tuner = csmith_tuned.new_tuner(tmp_path)
    assert csmith_tuned.check(tuner, 1, (("level", "Os"),)).failure == csmith_tuned.WRONG
    assert csmith_tuned.check(tuner, 1, (("level", "O2"),)).failure == csmith_tuned.UNBUILT
