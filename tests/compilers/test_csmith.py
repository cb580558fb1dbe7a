import platform

import pytest

from benchmarks.daily.csmith import check
from resources.lab import new_lab


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the pinned Csmith is for x86-64")
def test_random_programs_print_the_same_with_forks_and_with_the_models():
    results = list(filter(None, (check(new_lab(), seed) for seed in range(1, 7))))
    assert [result.problem for result in results] == [None] * len(results)
    assert sum(result.forks for result in results) > 0 < sum(result.decisions for result in results)
