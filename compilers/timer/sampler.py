"""Samples where a workload's time goes, with a preloaded library."""

import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from compilers.native import BuildCache, CCompiler
from compilers.timer.tools import tool

_LEAST_SAMPLES = 10


@dataclass(frozen=True)
class Sampled:
    """Shares of the processor time, in malloc and in the rest of the system's libraries."""

    allocator: float
    libraries: float
    peak_bytes: int


def sampled(
    toolchain: CCompiler, build_cache: BuildCache, run: Callable[[Mapping[str, str]], object]
) -> Sampled | None:
    """`run` gets the environment. A program that is linked statically, is killed or hardly runs gives nothing."""
    library = tool(toolchain, build_cache, "sampler", "-O2", "-shared", "-fPIC", "-fno-builtin", "-lrt", "-ldl")
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        # The loader splits LD_PRELOAD at spaces, which the cache's path may have.
        (link := Path(scratch, "sampler.so")).symlink_to(library)
        (file := Path(scratch, "samples")).touch()
        run({"LD_PRELOAD": str(link), "FORKWISE_SAMPLES": str(file)})
        rows = [[int(word) for word in line.split()] for line in file.read_text().splitlines()]
    if (total := sum(row[0] for row in rows)) < _LEAST_SAMPLES:
        return None
    _, allocator, libraries, peaks = zip(*rows, strict=True)
    return Sampled(sum(allocator) / total, sum(libraries) / total, 1024 * max(peaks))
