"""Decides whether a newly trained policy replaces the one in use, and whether its branch model is on."""

from collections.abc import Mapping

import polars as pl

from learning.statistics import Speedup

_WORST_TOLERATED = 0.97
_MOST_GROWTH = 1.05
_MOST_BRANCH_COMPILE_TIME = 1.03

# A geomean over real programs: programs, speedup, ci_low, code_size and compile_time.
Geomean = Mapping[str, float]


def branch_objection(
    validations: pl.DataFrame, together: Geomean | None, without: Geomean | None, added: Speedup | None
) -> str | None:
    """Why the branch model stays off. `validations` are of all models together, and `added` is its part in that."""
    if harm := _harm(validations):
        return harm
    if not (together and without and added):
        return "no real program was validated"
    for gain, other in ((vars(added), "the other models alone"), (together, "plain clang")):
        if gain["ci_low"] <= 1:
            figures = "{speedup:.3f} ({ci_low:.3f} to {ci_high:.3f})".format(**gain)
            return f"with it, programs are not surely faster than with {other}: {figures}"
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
        return f"it was validated on {gain['programs']} programs, and the model in use on {champion['programs']}"
    bar = max(1.0, champion["speedup"]) if champion else 1.0
    if gain["ci_low"] <= bar:
        return f"its geomean, at least {gain['ci_low']:.3f}, is not surely above {bar:.3f}"
    if costs := [name for name in ("code_size", "compile_time") if gain[name] > _MOST_GROWTH]:
        return f"its {costs[0].replace('_', ' ')} is more than 5% up"
    return None


def _harm(validations: pl.DataFrame) -> str | None:
    if wrong := validations.filter(~pl.col("outputs_match"))["program"].unique(maintain_order=True).to_list():
        return f"it changed the results of {', '.join(wrong)}"
    if slow := validations.filter(pl.col("ci_high") < _WORST_TOLERATED)["program"].to_list():
        return f"it made {', '.join(slow)} more than 3% slower"
    return None
