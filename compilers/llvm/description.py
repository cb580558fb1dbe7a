"""Describes a program by the log of the tuned plugin."""

import math
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from compilers.builder import HOT_SHARE, Description, hottest
from learning.tuning.focus import DYNAMIC, STATIC, shares

Records = Sequence[Mapping[str, Any]]


def described(records: Records, top: Path, seconds: float) -> Description:
    """From a whole build that took so long, and whose sources lay under `top`."""
    written, ran = _total(records, "static"), _total(records, "dynamic")
    features = {"size": math.log1p(written["instructions"]), "files": math.log1p(len(records))}
    features |= shares(STATIC, written) | shares(DYNAMIC, ran) | _hot_code(records)
    reordering = sorted({Path(record["source"]).name for record in records if record["reorders"]})
    counters = "instrumented" if ran["instructions"] else "none"
    return Description(features, counters, _hot_files(records, top), seconds, reordering)


def _hot_files(records: Records, top: Path) -> list[str]:
    work = Counter[str]()
    for record in records:
        name = os.path.normpath(record["source"]).removeprefix(f"{top.resolve()}/")
        work[name] += record["dynamic"].get("instructions", 0)
    return sorted(hottest(work))


def _hot_code(records: Records) -> dict[str, float]:
    """How many instructions do nearly all of the work. The log counts them by the logarithm of how often they ran."""
    if not records or not (heat := np.sum([record["heat"] for record in records], axis=0)).any():
        return {}
    work = np.cumsum(heat * 2.0 ** np.arange(len(heat)))
    return {"hot_code": math.log(heat[work > (1 - HOT_SHARE) * work[-1]].sum())}


def _total(records: Records, kind: str) -> Counter[str]:
    total: Counter[str] = Counter()
    for record in records:
        total.update(record[kind])
    return total
