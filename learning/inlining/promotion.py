"""Decides whether an inlining policy is on by default."""

from collections.abc import Mapping, Sequence
from typing import Any

SIZE_LEVELS = ("Os", "Oz")
_LOWEST_SPEEDUP, _LARGEST_SIZE = 0.97, 1.10
_LEAST_SHRINKING = 0.995


def merit(level: str, mean: Mapping[str, Any]) -> float:
    return float(1 / mean["size"] if level in SIZE_LEVELS else mean["speedup"])


def objection(level: str, mean: Mapping[str, Any] | None, programs: Sequence[Mapping[str, Any]]) -> str | None:
    """`mean` and `programs` are one policy's figures on programs that it never saw."""
    if not mean:
        return "no program was held out"
    if mean["failure"]:
        return f"it failed on {mean['failure']}"
    if level in SIZE_LEVELS:
        return None if mean["size"] < _LEAST_SHRINKING else f"its code is {mean['size']:.3f} times as large"
    if mean["ci_low"] <= 1:
        return f"it is not surely faster: {mean['speedup']:.3f} ({mean['ci_low']:.3f} to {mean['ci_high']:.3f})"
    if slower := [row["program"] for row in programs if row["ci_high"] < _LOWEST_SPEEDUP]:
        return f"{slower[0]} is surely below {_LOWEST_SPEEDUP}"
    return f"its code is {mean['size']:.3f} times as large" if (mean["size"] or 1) > _LARGEST_SIZE else None
