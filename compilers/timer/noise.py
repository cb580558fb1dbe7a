"""Measures how well this machine repeats a timing."""

import statistics
from itertools import pairwise

from compilers.errors import ToolchainError
from compilers.llvm.toolchain import Toolchain
from compilers.native import BuildCache
from compilers.timer.tools import tool
from timing import process

_RUNS = 21


def run_to_run_noise(toolchain: Toolchain, build_cache: BuildCache) -> float:
    """The median relative difference between one run of a small program and the next."""
    exe = tool(toolchain, build_cache, "noise")
    with build_cache.cores.all(use="one"):
        runs = [process.run([exe]) for _ in range(_RUNS)]
    if failed := next((run for run in runs if not run.ok), None):
        raise ToolchainError(f"a small program built with {toolchain.clang} {failed.ending()}.{failed.excerpt()}")
    return statistics.median(abs(after.cpu_seconds / before.cpu_seconds - 1) for before, after in pairwise(runs))
