"""Builds a program with clang."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from compilers.cc import wrappers
from compilers.cc.builds import CcBuild, Variant
from compilers.llvm import system
from compilers.llvm.toolchain import Toolchain

# One section a function lets the linker shuffle the layout without changing the code.
COMMON_FLAGS = ("-ffunction-sections",)
_FRAGMENTS = "compilations"


def additions(variant: Variant, own_flags: Sequence[str]) -> wrappers.Additions:
    """What a program with these flags of its own gets from the wrapper."""
    added = variant.additions()
    link = list(added.link)
    if is_lto := any(flag.startswith("-flto") for flag in (*own_flags, *variant.flags)):
        # The linker then generates the code, so it needs LLVM's options too.
        link += [f"-Wl,-plugin-opt={word}" for flag, word in pairwise(variant.flags) if flag == "-mllvm"]
    has_linker = any(flag.startswith(("-fuse-ld=", "--ld-path=")) for flag in own_flags)
    needs_lld = variant.needs_lld or (is_lto and not has_linker)
    return replace(added, flags=[*COMMON_FLAGS, *variant.flags], link=link, needs_lld=needs_lld)


@dataclass(frozen=True)
class Build(CcBuild):
    toolchain: Toolchain

    DRIVERS = ("clang", "clang++")
    QUIET = ("-Qunused-arguments",)

    def recording(self) -> "Build":
        return replace(self, variant=Variant(flags=["-gen-cdb-fragment-path", str(self.folder / _FRAGMENTS)]))

    def recorded(self) -> list[dict[str, Any]]:
        fragments = sorted((self.folder / _FRAGMENTS).glob("*.json"), key=lambda path: path.stat().st_mtime_ns)
        try:
            # A command with several sources writes a line for each.
            return [json.loads(line.rstrip(",")) for path in fragments for line in path.read_text().splitlines()]
        except ValueError:
            return []

    def _script(self, cxx: bool, before: str = "") -> str:
        build, driver = self.manifest.build, self.toolchain.clangxx if cxx else self.toolchain.clang
        added = additions(self.variant, [*build.flags, *build.libs, *self.own_flags])
        added = replace(added, unoptimised=self.unoptimised)
        if self.variant.tuned:
            added, driver = wrappers.Additions(), self.variant.tuned / ("c++" if cxx else "cc")
        openmp = system.borrowed_openmp(self.toolchain.drivers)
        added = replace(
            added,
            flags=[*added.flags, self.same_names],
            openmp_link=["-Xlinker", f"-rpath={openmp}"] if openmp else [],
        )
        return wrappers.script(shlex.quote(str(driver)), added, before=before)

    def _tools(self) -> dict[str, Path]:
        # A build with a profile of its own merges that.
        return {name: self.toolchain.tool(name) for name in (*wrappers.ARCHIVERS, "llvm-profdata")}

    def _missing_cxx(self) -> str | None:
        return system.missing_cxx()
