"""Finds the files that a trial has to compile again."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

# The share of the work that the other files may have together.
_COLD_SHARE = 0.005


def hot_files(records: Sequence[Mapping[str, Any]], top: Path) -> list[str]:
    """From the log of a build with a profile, whose sources lay under `top`."""
    work = Counter[str]()
    for record in records:
        name = os.path.normpath(record["source"]).removeprefix(f"{top.resolve()}/")
        work[name] += record["dynamic"].get("instructions", 0)
    names = sorted(work, key=work.__getitem__)
    so_far, most = accumulate(work[name] for name in names), _COLD_SHARE * work.total()
    return sorted(name for name, amount in zip(names, so_far, strict=True) if amount > most)
