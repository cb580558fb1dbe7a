"""Builds the archive that tuned programs link. The linker takes from it only what a program's choices need."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from compilers.native import WARNINGS, BuildCache, CCompiler, digest, files_in
from compilers.options import Setting
from compilers.runtime.allocator import mimalloc

_FOLDER = Path(__file__).parent
HEADER = _FOLDER / "forkwise_adapt.h"
_FLAGS = ("-std=gnu11", "-O2", "-fPIC", *WARNINGS)
_MEMBERS = (
    ("profile.c",),
    ("heap.c", "-DFORKWISE_HEAP=forkwise_heap_keep", "-DFORKWISE_HUGE_PAGES=0"),
    ("heap.c", "-DFORKWISE_HEAP=forkwise_heap_huge", "-DFORKWISE_HUGE_PAGES=1"),
)


def early_exit_flags(runtime: Path) -> list[str]:
    """Link flags with which a process also writes its counts if it ends by `_exit`, or is asked to stop."""
    return ["-Wl,--wrap=_exit,--wrap=_Exit,--wrap=quick_exit,-u,forkwise_profile_on_signals", "-Xlinker", str(runtime)]


def heap_archives(toolchain: CCompiler, build_cache: BuildCache, settings: Sequence[Setting]) -> list[Path]:
    """Those that an executable with these settings is linked with."""
    wanted = (
        (runtime_library, any(s.needs_runtime for s in settings)),
        (mimalloc, any(s.needs_mimalloc for s in settings)),
    )
    return [build(toolchain, build_cache) for build, is_needed in wanted if is_needed]


def runtime_library(toolchain: CCompiler, build_cache: BuildCache, *, adapts: bool = False) -> Path:
    """The part for loops that choose as they run needs clang."""
    members = (*[("adapt.c",)] * adapts, *_MEMBERS)

    def build(target: Path) -> None:
        with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
            objects = [Path(scratch, f"{index}.o") for index in range(len(members))]
            for (source, *macros), compiled in zip(members, objects, strict=True):
                command: list[str | Path] = [toolchain.cc, *_FLAGS, *macros, "-c", _FOLDER / source]
                build_cache.run([*command, "-o", compiled], "build the runtime")
            build_cache.run([toolchain.binutil("ar"), "rcs", target, *objects], "archive the runtime")

    key = digest(toolchain.identity, *_FLAGS, repr(members), *files_in(_FOLDER, suffixes=[".c", ".h"]))
    return build_cache.made(f"runtime-{key}.a", build)
