"""Builds the timer runtime that instrumented programs link."""

from pathlib import Path

from compilers.llvm.toolchain import Toolchain
from compilers.native import WARNINGS, Workshop, digest

HEADER = Path(__file__).parent / "forkwise_timer.h"
SOURCE = Path(__file__).parent / "forkwise_timer.c"
BRANCH_COUNTER = Path(__file__).parent / "count_branches.c"


def code_key() -> str:
    return digest(HEADER, SOURCE)


def timer_library(toolchain: Toolchain, workshop: Workshop, *, monotonic: bool = False) -> Path:
    """`monotonic` takes the clock that machines without rdtscp use."""
    return _library(toolchain, workshop, SOURCE, ["-DFORKWISE_MONOTONIC_CLOCK"] if monotonic else [])


def branch_counter(toolchain: Toolchain, workshop: Workshop) -> Path:
    return _library(toolchain, workshop, BRANCH_COUNTER, [])


def _library(toolchain: Toolchain, workshop: Workshop, source: Path, macros: list[str]) -> Path:
    flags = ["-std=gnu11", "-O2", "-fPIC", *WARNINGS, *macros]

    def build(target: Path) -> None:
        compiled = target.with_suffix(".o")
        workshop.run([toolchain.clang, *flags, "-c", source, "-o", compiled], "build the timer")
        workshop.run([toolchain.tool("llvm-ar"), "rcs", target, compiled], "archive the timer")
        compiled.unlink()

    return workshop.made(f"libtimer-{digest(toolchain.identity, HEADER, source, *flags)}.a", build)
