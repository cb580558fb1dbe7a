"""What a program's own flags have already decided."""

import platform
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from compilers.cc.wrappers import level_of
from compilers.options import REORDERING
from corpus.units import Unit

REORDERS = re.compile(r"-Ofast|-ffast-math|-fassociative-math|-funsafe-math-optimizations|-ffp-model=(fast|aggressive)")


def reordering_flag(flags: Sequence[str], opted_in: Collection[str]) -> str | None:
    """The program's own flag under which choices would change its rounding, unless the user accepts that."""
    can_fuse = platform.machine() != "x86_64" or any(
        re.fullmatch(r"-mfma|-mavx512f|-march=(?!x86-64(-v2)?$).*", flag) for flag in flags
    )
    found = (flag for flag in flags if REORDERS.fullmatch(flag) or (can_fuse and flag.startswith("-ffp-contract=fast")))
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


def is_another_level(level: str, flags: Sequence[str]) -> bool:
    """A program that is built only at -O0 stays so."""
    own = [flag[1:] for flag in flags if flag.startswith("-O")]
    return set(own) != {"O0"} and [level] != [other for other in own if other != "O0"][-1:]
