"""Clang's own instrumented profile-guided optimisation."""

import functools
from pathlib import Path

from compilers import process
from compilers.llvm.builds import Variant
from compilers.llvm.toolchain import Toolchain
from compilers.native import Workshop

GENERATING = Variant("profiling", ["-fprofile-generate"], link_flags=["-fprofile-generate"])


@functools.cache
def is_available(toolchain: Toolchain) -> bool:
    """Distributions package the profile runtime apart from clang."""
    # With `main` left undefined, an empty file links just if the runtime is found.
    command = ["-fprofile-generate", "-fuse-ld=lld", "-Wl,--unresolved-symbols=ignore-all", "-x", "c", "/dev/null"]
    return toolchain.tool("llvm-profdata").exists() and process.run([toolchain.clang, *command, "-o", "/dev/null"]).ok


def environment(folder: Path) -> dict[str, str]:
    """Makes a GENERATING build write its counts into `folder`."""
    return {"LLVM_PROFILE_FILE": str(folder / "%m.profraw")}


def using(toolchain: Toolchain, workshop: Workshop, folder: Path) -> Variant | None:
    """The build that is guided by the counts in `folder`. A program that ends with `_exit` leaves none."""
    profile, counts = folder / "merged.profdata", [path for path in folder.glob("*.profraw") if path.stat().st_size]
    if not counts:
        return None
    merge: list[str | Path] = [toolchain.tool("llvm-profdata"), "merge", *counts, "-o", profile]
    workshop.run(merge, "merge a profile")
    # A file that never ran has no profile, which must not fail a -Werror build.
    return Variant("PGO", [f"-fprofile-use={profile}", "-Wno-backend-plugin", "-Wno-profile-instr-unprofiled"])
