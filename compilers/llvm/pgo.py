"""Clang's own instrumented profile-guided optimisation."""

import functools
import re
import tempfile
from pathlib import Path

from compilers.cc.builds import Variant
from compilers.llvm.toolchain import Toolchain
from compilers.native import BuildCache
from corpus.errors import ProgramError
from timing import process

PROFILE_FILE = "merged.profdata"
GENERATING = Variant("profiling", ["-fprofile-generate"])
# Functions that hardly ran are not optimised. LLVM's own limit is a percentile, under which a program's only hot loop
# can fall. These are single words, so that they do not reach the linker, which does not know the first.
LEAN: tuple[str, ...] = ("-mllvm=-pgo-cold-func-opt=optnone", "-mllvm=-profile-summary-cold-count=20")
_FUNCTION = re.compile(r"^  (.+):\n    Hash: (\w+)\n(?:    .*\n)*?    Block counts: \[(.*)\]", re.MULTILINE)


@functools.cache
def is_available(toolchain: Toolchain) -> bool:
    """Distributions package the profile runtime apart from clang."""
    # With `main` left undefined, an empty file links just if the runtime is found.
    command = ["-fprofile-generate", "-fuse-ld=lld", "-Wl,--unresolved-symbols=ignore-all", "-x", "c", "/dev/null"]
    return toolchain.profdata.exists() and process.run([toolchain.clang, *command, "-o", "/dev/null"]).ok


def environment(folder: Path) -> dict[str, str]:
    """Makes a GENERATING build write its counts into `folder`."""
    return {"LLVM_PROFILE_FILE": str(folder / "%m.profraw")}


def merged(profdata: Path, build_cache: BuildCache, folder: Path, *earlier: Path) -> Path | None:
    """The profile of the counts in `folder`. A process that is killed leaves none."""
    profile, counts = folder / PROFILE_FILE, [path for path in folder.glob("*.profraw") if path.stat().st_size]
    if not counts:
        return None
    merge: list[str | Path] = [profdata, "merge", *earlier, *counts, "-o", profile]
    build_cache.run(merge, "merge a profile")
    return profile


def counts(profdata: Path, profile: Path) -> dict[tuple[str, str], int]:
    """The sum of each function's counts, by its name and the hash of its control flow."""
    with tempfile.NamedTemporaryFile() as listing:
        command: list[str | Path] = [profdata, "show", "--all-functions", "--counts", profile]
        if not (finished := process.run(command, stdout=Path(listing.name))).ok:
            raise ProgramError(f"{profile}: is no profile that {profdata} reads:{finished.excerpt()}")
        found = _FUNCTION.findall(Path(listing.name).read_text(errors="replace"))
    return {(name, shape): sum(map(int, re.findall(r"\d+", numbers))) for name, shape, numbers in found}


def using_flags(profile: Path) -> list[str]:
    # Code that never ran or was edited since has no profile, which must not fail a -Werror build.
    quiet = ("backend-plugin", "profile-instr-unprofiled", "profile-instr-out-of-date")
    return [f"-fprofile-use={profile}", *(f"-Wno-{warning}" for warning in quiet)]
