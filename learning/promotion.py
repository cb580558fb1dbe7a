"""Decides whether a newly trained policy replaces the one in use, and whether its branch model is on."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from learning.validation import CHAMPION, judged_over, over
from learning.verdict import FASTER, SLOWER, WORST_TOLERATED, Comparison, shown

_MOST_GROWTH = {"code_size": 1.15, "compile_time": 1.10}
_MOST_GROWTH_OVER_CHAMPION = 1.05
# Each percent of speed pays for so many more. A library of dense kernels may double its code to double its speed.
_GROWTH_FOR_SPEED = 3
_MOST_BRANCH_COMPILE_TIME = 1.03

# A geomean over real programs: programs, speedup, its interval, verdict, code_size and compile_time.
Geomean = Mapping[str, Any]


def branch_objection(
    validations: pl.DataFrame, together: Geomean | None, without: Geomean | None, added: Comparison | None
) -> str | None:
    """Why the branch model stays off. `validations` are of all models together, and `added` is its part in that."""
    if harm := _harm(validations):
        return harm
    if not (together and without and added):
        return "no real program was validated"
    for gain, other in ((added.figures(), "the other models alone"), (together, "plain clang")):
        if gain["verdict"] != FASTER:
            return f"with it, programs are not significantly faster than with {other}: {shown(gain)}"
    if together["compile_time"] / without["compile_time"] > _MOST_BRANCH_COMPILE_TIME:
        return "it adds more than 3% to compile time"
    return None


def objection(validations: pl.DataFrame, gain: Geomean | None, champion: Geomean | None) -> str | None:
    """Why not, if there is a reason. `champion` is from the card of the policy in use."""
    if harm := _harm(validations):
        return harm
    if gain is None:
        return "no real program was validated"
    if champion and gain["programs"] < champion["programs"]:
        return f"it was validated on {gain['programs']} programs, and the model before it on {champion['programs']}"
    if gain["verdict"] != FASTER:
        return f"it is not significantly faster than the plain compiler: {shown(gain)}"
    if champion and gain["ci_low"] <= champion["speedup"]:
        return f"its geomean, {shown(gain)}, is not significantly above {champion['speedup']:.3f}"
    for name, most in _MOST_GROWTH.items():
        if gain[name] > (allowed := most * gain["speedup"] ** _GROWTH_FOR_SPEED):
            return f"its {name.replace('_', ' ')} is more than {allowed - 1:.0%} up"
    return None


@dataclass(frozen=True)
class Duel:
    """A challenger over the champion. A `regression` gave a wrong output, or is significantly slower somewhere."""

    figures: dict[str, float]
    objection: str | None
    regression: bool = False


def duel(
    runs: pl.DataFrame, validations: pl.DataFrame, policy: str, min_programs: int, max_compile_time: float
) -> Duel:
    """Both ran in the same races, each with models that never saw the program."""
    own, theirs = (validations.filter(policy=name).sort("program") for name in (policy, CHAMPION))
    if not (gain := judged_over(runs, policy, CHAMPION)):
        return Duel({}, _harm(own) or "no real program was validated", regression=bool(_harm(own)))
    costs = {
        name: math.exp((own[name] / theirs[name]).log().sum() / len(own)) for name in ("code_size", "compile_time")
    }
    figures = {
        "programs": (compared := int(theirs["outputs_match"].sum())),
        **vars(gain.effect),
        "control": gain.control.speedup,
        **costs,
    }
    each = {name: over(part, policy, CHAMPION) for (name,), part in runs.partition_by("program", as_dict=True).items()}
    slow = sorted(str(name) for name, found in each.items() if found and found.ci_high < WORST_TOLERATED)
    if harm := _harm(own):
        return Duel(figures, harm, regression=True)
    if slow:
        return Duel(figures, f"{', '.join(slow)} ran more than 3% slower than with the champion", regression=True)
    if gain.verdict != FASTER:
        reason = f"it is not significantly faster than the champion: {shown(figures)}"
        return Duel(figures, reason, regression=gain.verdict == SLOWER)
    if compared < min_programs:
        return Duel(figures, f"it was validated on {compared} programs, and {min_programs} are needed")
    for name, most in (("code_size", _MOST_GROWTH_OVER_CHAMPION), ("compile_time", max_compile_time)):
        if costs[name] > most:
            return Duel(figures, f"its {name.replace('_', ' ')} is {costs[name]:.2f} times the champion's")
    return Duel(figures, None)


def _harm(validations: pl.DataFrame) -> str | None:
    if wrong := validations.filter(~pl.col("outputs_match"))["program"].unique(maintain_order=True).to_list():
        return f"it changed the results of {', '.join(wrong)}"
    if slow := validations.filter(pl.col("ci_high") < WORST_TOLERATED)["program"].to_list():
        return f"it made {', '.join(slow)} more than 3% slower"
    return None
