"""Decides whether a newly trained policy replaces the one in use."""

import polars as pl

from learning.statistics import Speedup

_WORST_TOLERATED = 0.97


def objection(validations: pl.DataFrame, gain: Speedup | None, champion: float) -> str | None:
    """Why not, if there is a reason. `champion` is the held-out geomean on the card of the policy in use."""
    if wrong := validations.filter(~pl.col("outputs_match"))["program"].to_list():
        return f"it changed the results of {', '.join(wrong)}"
    if slow := validations.filter(pl.col("ci_high") < _WORST_TOLERATED)["program"].to_list():
        return f"it made {', '.join(slow)} more than 3% slower"
    if gain is None:
        return "no program was validated"
    if gain.ci_low <= max(1.0, champion):
        return f"its geomean, at least {gain.ci_low:.3f}, is not surely above {max(1.0, champion):.3f}"
    return None
