"""The toolchains of this process. It needs no Dagster, so that `forkwise flags` starts quickly."""

import functools
import os
import sys
from pathlib import Path

from compilers.graal import toolchain as graalvm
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
    locations.require_writable(cache)
    print(f"No complete clang 19 to 22 was found, so one is being installed under {cache}.", file=sys.stderr)
    return toolchain.install(cache)


def graal(home: str | None = None) -> graalvm.GraalToolchain:
    return _graal_found_or_installed(home or os.environ.get("GRAALVM_HOME"), locations.cache())


@functools.cache
def _graal_found_or_installed(home: str | None, cache: Path) -> graalvm.GraalToolchain:
    if found := graalvm.find(home, cache):
        return found
    locations.require_writable(cache)
    print(f"GRAALVM_HOME is not set, so GraalVM is being installed under {cache}.", file=sys.stderr)
    return graalvm.install(cache)
