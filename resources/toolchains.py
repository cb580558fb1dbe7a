"""The toolchain of this process. It needs no Dagster, so that `forkwise flags` starts quickly."""

import functools
import os
import sys
from pathlib import Path

from compilers.llvm import toolchain
from compilers.native import Workshop
from resources import locations


def llvm(prefix: str | None = None) -> toolchain.Toolchain:
    return _found_or_installed(prefix or os.environ.get("FORKWISE_LLVM"), locations.cache())


def workshop() -> Workshop:
    return Workshop(locations.cache())


@functools.cache
def _found_or_installed(prefix: str | None, cache: Path) -> toolchain.Toolchain:
    if found := toolchain.find(prefix, cache):
        return found
    print(f"No complete clang 19 to 22 was found, so one is being installed under {cache}.", file=sys.stderr)
    return toolchain.install(cache)
