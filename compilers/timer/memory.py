"""Measures this machine's caches and memory."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from compilers.errors import ToolchainError
from compilers.native import BuildCache, CCompiler
from compilers.timer.tools import tool
from timing import process

# A cache is at least this many sizes in a row whose latencies lie within this factor.
_PLATEAU_SIZES, _PLATEAU_FACTOR = 3, 1.5


@dataclass(frozen=True)
class Level:
    """`size` is the largest working set that was still this fast."""

    size: int
    latency_ns: float
    bandwidth_gb_s: float


def memory_levels(toolchain: CCompiler, build_cache: BuildCache) -> list[Level]:
    """The caches, and last the memory."""
    exe = tool(toolchain, build_cache, "memory", "-O3")
    with build_cache.cores.all(use="one"):
        finished = process.run([exe])
    if not finished.ok:
        raise ToolchainError(f"the program that measures the memory {finished.ending()}.{finished.excerpt()}")
    rows = (line.split() for line in finished.output.splitlines())
    return plateaus([Level(int(size), float(latency), float(bandwidth)) for size, latency, bandwidth in rows])


def plateaus(points: Sequence[Level]) -> list[Level]:
    runs: list[list[Level]] = []
    for point in points:
        if runs and point.latency_ns <= _PLATEAU_FACTOR * runs[-1][0].latency_ns:
            runs[-1].append(point)
        else:
            runs.append([point])
    return [
        Level(run[-1].size, *(statistics.median(column) for column in zip(*map(_speeds, run), strict=True)))
        for run in runs
        if len(run) >= _PLATEAU_SIZES or run is runs[-1]
    ]


def _speeds(point: Level) -> tuple[float, float]:
    return point.latency_ns, point.bandwidth_gb_s
