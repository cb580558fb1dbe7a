"""Narrows the choices to those that this clang, this machine and a program's own flags allow."""

import functools
import platform
import re
import tempfile
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from compilers.llvm.options import OPTIONS, REORDERING, Option, Setting
from compilers.llvm.toolchain import Toolchain
from compilers.llvm.wrappers import level_of
from corpus.units import Unit
from timing import process
from timing.machine import processor_flags

_REORDERS = re.compile(
    r"-Ofast|-ffast-math|-fassociative-math|-funsafe-math-optimizations|-ffp-model=(fast|aggressive)"
)
# AVX-512 has fused multiplications, which these let the code generator use.
_FUSES = re.compile(r"-ffp-contract=fast.*|-frounding-math|-ftrapping-math|-ffp-model=.*|-ffp-exception-behavior=.*")


def reordering_flag(flags: Sequence[str], opted_in: Collection[str]) -> str | None:
    """The program's own flag under which choices would change its rounding, unless the user accepts that."""
    can_fuse = any(re.fullmatch(r"-mfma|-mavx512f|-march=(?!x86-64(-v2)?$).*", flag) for flag in flags)
    found = (
        flag for flag in flags if _REORDERS.fullmatch(flag) or (can_fuse and flag.startswith("-ffp-contract=fast"))
    )
    return None if REORDERING in opted_in else next(found, None)


def own_build(units: Sequence[Unit], flags: Sequence[str]) -> dict[str, Any]:
    """What the plain build already has: the level of most of its files, LTO and PGO."""
    levels = Counter(filter(None, map(level_of, units)))
    lto = [flag for flag in flags if re.match("-f(no-)?lto", flag)]
    return {
        "level": levels.most_common(1)[0][0] if levels else None,
        "lto": bool(lto) and lto[-1] != "-fno-lto",
        "pgo": any(re.match("-fprofile-(instr-|instrument-|sample-)?use", flag) for flag in flags),
    }


def is_allowed(name: str, value: str, opted_in: Collection[str]) -> bool:
    """`opted_in` holds the user's flags, and what --allow names."""
    option = OPTIONS[name]
    if option.opt_in:
        return option.opt_in in opted_in
    return not option.values[value].needs_allow or name in opted_in or f"{name}={value}" in opted_in


def offered(
    toolchain: Toolchain, opted_in: Collection[str], flags: Sequence[str], symbols: set[str]
) -> dict[str, Option]:
    """The options for a program with these flags and symbols."""
    own_levels = {flag[1:] for flag in flags if flag.startswith("-O")}
    last_level = [flag[1:] for flag in flags if flag.startswith("-O") and flag != "-O0"][-1:]
    reorders = any(map(_REORDERS.fullmatch, flags))
    found = {}
    for name, option in OPTIONS.items():
        if (
            (option.x86 and platform.machine() != "x86_64")
            or (option.symbol and not any(symbol.startswith(option.symbol) for symbol in symbols))
            or (option.settled_by and any(re.match(option.settled_by, flag) for flag in flags))
            or (name == "level" and own_levels == {"O0"})
            or (name == "versions" and reorders)
        ):
            continue
        values = _tuning_for_this_processor(toolchain) if name == "tune" else option.values
        values = {
            value: setting
            for value, setting in values.items()
            if is_allowed(name, value, opted_in)
            and {word[1:].partition("=")[0] for word in setting.llvm} <= _llvm_options(toolchain)
            and not (name == "level" and value in last_level)
            and not (name == "versions" and not _has_version(value, flags))
        }
        if values:
            found[name] = replace(option, values=values)
    return found


def _has_version(instructions: str, flags: Sequence[str]) -> bool:
    if instructions == "avx512":
        return "avx512vl" in processor_flags() and not any(map(_FUSES.fullmatch, flags))
    return instructions in processor_flags()


@functools.cache
def _llvm_options(toolchain: Toolchain) -> set[str]:
    return set(re.findall(r"^\s+--?([\w-]+)", _long_output(toolchain, "-mllvm", "--help-list-hidden"), re.MULTILINE))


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
