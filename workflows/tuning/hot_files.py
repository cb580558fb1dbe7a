"""Finds the files that a trial has to compile again."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from compilers.llvm import pgo
from compilers.llvm.rebuilds import Rebuilder
from corpus.errors import ProgramError
from timing.process import in_parallel

# The share of the work that the other files may have together. One count can stand for very many instructions.
_COLD_INSTRUCTIONS, _COLD_COUNTS = 0.005, 0.0005


def by_counts(builder: Rebuilder, profile: Path) -> list[str]:
    """A generous guess, which needs no build. A function that several files define counts for the first.

    A file whose object the build has removed may define anything, so it counts as hot.
    """
    build, every = builder.plain.build, builder.plain_objects()
    objects = {path: name for path, name in every.items() if path.is_file()}

    def symbols_of(path: Path) -> Collection[str]:
        try:
            return build.exported(path)
        except ProgramError:
            # A build may also compile to assembly, or only preprocess.
            return ()

    defined = in_parallel(symbols_of, objects)
    homes = {
        symbol: name for name, symbols in reversed([*zip(objects.values(), defined, strict=True)]) for symbol in symbols
    }
    namesakes = defaultdict[str, set[str]](set)
    for name in objects.values():
        namesakes[Path(name).name].add(name)
    work = Counter[str]()
    for (function, _), count in pgo.counts(build.toolchain, profile).items():
        # A static function's name starts with that of its file.
        file = function.rpartition(";")[0]
        for name in namesakes[file] if file else [homes.get(function, "")]:
            work[name] += count
    return sorted({*filter(None, _without_cold(work, _COLD_COUNTS)), *set(every.values()) - set(objects.values())})


def by_instructions(records: Sequence[Mapping[str, Any]], top: Path) -> list[str]:
    """From the log of a build with a profile, whose sources lay under `top`."""
    work = Counter[str]()
    for record in records:
        name = os.path.normpath(record["source"]).removeprefix(f"{top.resolve()}/")
        work[name] += record["dynamic"].get("instructions", 0)
    return _without_cold(work, _COLD_INSTRUCTIONS)


def _without_cold(work: Counter[str], share: float) -> list[str]:
    names = sorted(work, key=work.__getitem__)
    so_far, most = accumulate(work[name] for name in names), share * work.total()
    return sorted(name for name, amount in zip(names, so_far, strict=True) if amount > most)
