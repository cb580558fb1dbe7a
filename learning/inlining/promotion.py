"""Decides whether an inlining policy is on by default."""

from collections.abc import Mapping, Sequence
from typing import Any

from learning.verdict import FASTER, NO_DIFFERENCE, WORST_TOLERATED, shown

SIZE_LEVELS = ("Os", "Oz")
# An image is better if it is faster, or if it is smaller at the same speed.
_IMAGE, _SAME_SPEED = "image", 0.99
_LARGEST_SIZE = 1.10
_LEAST_SHRINKING = 0.995


def _image_size(mean: Mapping[str, Any]) -> float:
    """mx reports only the binary's size, which then stands as `size`."""
    return float(mean.get("binary") or mean["size"] or 1)


def merit(level: str, mean: Mapping[str, Any]) -> float:
    if level == _IMAGE:
        return float(mean["speedup"] / _image_size(mean))
    return float(1 / mean["size"] if level in SIZE_LEVELS else mean["speedup"])


def objection(level: str, mean: Mapping[str, Any] | None, programs: Sequence[Mapping[str, Any]]) -> str | None:
    """`mean` and `programs` are one policy's figures on programs that it never saw."""
    if not mean:
        return "no program was held out"
    if mean["failure"]:
        return f"it failed on {mean['failure']}"
    if level in SIZE_LEVELS:
        return None if mean["size"] < _LEAST_SHRINKING else f"its code is {mean['size']:.3f} times as large"
    if not mean["verdict"]:
        return "its programs were not run, so neither their speed nor their results are known"
    is_as_fast = mean["verdict"] == NO_DIFFERENCE and mean["ci_low"] > _SAME_SPEED
    if mean["verdict"] != FASTER and not (level == _IMAGE and is_as_fast and _image_size(mean) < _LEAST_SHRINKING):
        return f"it is not significantly faster: {shown(mean)}"
    if slower := [row["program"] for row in programs if row["ci_high"] < WORST_TOLERATED]:
        return f"{slower[0]} is significantly below {WORST_TOLERATED}"
    return f"its code is {mean['size']:.3f} times as large" if (mean["size"] or 1) > _LARGEST_SIZE else None
