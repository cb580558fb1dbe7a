"""Builds the archive that tuned programs link. The linker takes from it only what a program's choices need."""

import tempfile
from pathlib import Path

from compilers.llvm.toolchain import Toolchain
from compilers.native import WARNINGS, BuildCache, digest, files_in

_FOLDER = Path(__file__).parent
HEADER = _FOLDER / "forkwise_adapt.h"
_FLAGS = ("-std=gnu11", "-O2", "-fPIC", *WARNINGS)
_MEMBERS = (
    ("adapt.c",),
    ("profile.c",),
    ("heap.c", "-DFORKWISE_HEAP=forkwise_heap_keep", "-DFORKWISE_HUGE_PAGES=0"),
    ("heap.c", "-DFORKWISE_HEAP=forkwise_heap_huge", "-DFORKWISE_HUGE_PAGES=1"),
)


def runtime_library(toolchain: Toolchain, build_cache: BuildCache) -> Path:
    def build(target: Path) -> None:
        with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
            objects = [Path(scratch, f"{index}.o") for index in range(len(_MEMBERS))]
            for (source, *macros), compiled in zip(_MEMBERS, objects, strict=True):
                command: list[str | Path] = [toolchain.clang, *_FLAGS, *macros, "-c", _FOLDER / source]
                build_cache.run([*command, "-o", compiled], "build the runtime")
            build_cache.run([toolchain.tool("llvm-ar"), "rcs", target, *objects], "archive the runtime")

    key = digest(toolchain.identity, *_FLAGS, repr(_MEMBERS), *files_in(_FOLDER, suffixes=[".c", ".h"]))
    return build_cache.made(f"runtime-{key}.a", build)
