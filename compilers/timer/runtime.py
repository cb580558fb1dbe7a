"""Builds the timer runtime that instrumented programs link."""

from pathlib import Path

from compilers.llvm.toolchain import Toolchain
from compilers.native import WARNINGS, BuildCache, digest

HEADER = Path(__file__).parent / "forkwise_timer.h"
SOURCE = Path(__file__).parent / "forkwise_timer.c"


def code_key() -> str:
    return digest(HEADER, SOURCE)


def timer_library(toolchain: Toolchain, build_cache: BuildCache, *, monotonic: bool = False) -> Path:
    """`monotonic` takes the clock that machines without rdtscp use."""
    flags = ["-std=gnu11", "-O2", "-fPIC", *WARNINGS, *(["-DFORKWISE_MONOTONIC_CLOCK"] if monotonic else [])]

    def build(target: Path) -> None:
        compiled = target.with_suffix(".o")
        build_cache.run([toolchain.clang, *flags, "-c", SOURCE, "-o", compiled], "build the timer")
        build_cache.run([toolchain.tool("llvm-ar"), "rcs", target, compiled], "archive the timer")
        compiled.unlink()

    return build_cache.made(f"libtimer-{digest(toolchain.identity, code_key(), *flags)}.a", build)
