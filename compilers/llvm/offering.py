"""Narrows the choices to those that this clang, this machine and a program's own flags allow."""

import functools
import re
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from compilers.cc.own_flags import REORDERS, is_another_level
from compilers.llvm.options import OPTIONS
from compilers.llvm.toolchain import Toolchain
from compilers.options import Option, Setting, open_options
from timing import process
from timing.machine import processor_flags

# AVX-512 has fused multiplications, which these let the code generator use.
_FUSES = re.compile(r"-ffp-contract=fast.*|-frounding-math|-ftrapping-math|-ffp-model=.*|-ffp-exception-behavior=.*")


def offered(
    toolchain: Toolchain, opted_in: Collection[str], flags: Sequence[str], symbols: set[str]
) -> dict[str, Option]:
    """The options for a program with these flags and symbols."""

    def fits(name: str, value: str, setting: Setting) -> bool:
        return (
            llvm_names(setting) <= _llvm_options(toolchain)
            and (name != "level" or is_another_level(value, flags))
            and (name != "versions" or _has_version(value, flags))
        )

    tuning = replace(OPTIONS["tune"], values=_tuning_for_this_processor(toolchain))
    return open_options(OPTIONS | {"tune": tuning}, opted_in, flags, symbols, fits)


def llvm_names(setting: Setting) -> set[str]:
    return {word[1:].partition("=")[0] for word in setting.llvm}


def listed_names(text: str) -> set[str]:
    """Those in LLVM's list of its options."""
    return set(re.findall(r"^\s+--?([\w-]+)", text, re.MULTILINE))


def _has_version(instructions: str, flags: Sequence[str]) -> bool:
    if any(map(REORDERS.fullmatch, flags)):
        return False
    if instructions == "avx512":
        return "avx512vl" in processor_flags() and not any(map(_FUSES.fullmatch, flags))
    return instructions in processor_flags()


@functools.cache
def _llvm_options(toolchain: Toolchain) -> set[str]:
    return listed_names(_long_output(toolchain, "-mllvm", "--help-list-hidden"))


@functools.cache
def _tuning_for_this_processor(toolchain: Toolchain) -> dict[str, Setting]:
    """By its name, so that the flags give the same program on a build server."""
    found = re.search(r'"-tune-cpu" "([\w.-]+)"', _long_output(toolchain, "-mtune=native", "-###"))
    return {"native": Setting([f"-mtune={found[1]}"])} if found else {}


def _long_output(toolchain: Toolchain, *options: str) -> str:
    command = [str(toolchain.clang), *options, "-fsyntax-only", "-x", "c", "/dev/null"]
    with tempfile.NamedTemporaryFile() as listing:
        errors = process.run(command, stdout=Path(listing.name)).output
        return errors + Path(listing.name).read_text(errors="replace")
