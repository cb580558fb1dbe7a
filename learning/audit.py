"""Finds where the compiler chose wrong."""

import polars as pl

from learning.forking import DEFAULT, SHIFTS, TWIN
from learning.heuristics import ALIGN
from learning.heuristics.peel import PEEL_AND_UNROLL

_SITE = ["program", "site"]
_MIN_GAIN = 0.02
_MIN_TWIN_GAPS = 2

# For each transformation: a pattern that shows that it was applied, the fork that forbids it, and one that forces it.
DECISIONS = {
    "unrolling": (r"unroll([2-9]|\d\d)", "unroll1", "unroll4"),
    "vectorising": ("width", "width1", "width4"),
    "peeling": ("peel[1-9]", "peel0", "peel1"),
}


def _kept(filtered: pl.DataFrame) -> pl.DataFrame:
    kept = filtered.filter(pl.col("dropped").is_null())
    return kept.with_columns(llvm=pl.col("applied").filter(pl.col("action") == DEFAULT).first().over(_SITE))


def wrong_choices(filtered: pl.DataFrame, sites: pl.DataFrame) -> pl.DataFrame:
    """Sites whose best fork, picked on some runs, is also clearly better on the others. The dearest come first."""
    forks = _kept(filtered).filter(
        ~pl.col("action").is_in([TWIN, *SHIFTS]), (pl.col("applied") != pl.col("llvm")) | (pl.col("action") == DEFAULT)
    )
    best = forks.drop_nulls("gain_picking").sort("gain_picking", "action").group_by(_SITE).last()
    gain = pl.col("gain_scoring")
    clear = best.filter(
        pl.min_horizontal(gain, "gain_picking") > pl.max_horizontal(_MIN_GAIN, _MIN_TWIN_GAPS * pl.col("twin_gap")),
        gain.is_not_null(),
    )
    return (
        clear.join(sites.select(*_SITE, "file", "line", "function"), on=_SITE)
        .select(
            "file",
            "line",
            "function",
            "site",
            "heuristic",
            "scope",
            "llvm",
            "applied",
            "twin_gap",
            action=pl.col("action").replace(DEFAULT, ALIGN),
            speedup=gain.exp(),
            seconds_lost=pl.col("seconds") * (1 - (-gain).exp()),
        )
        .sort("seconds_lost", descending=True)
    )


def covered_seconds(filtered: pl.DataFrame) -> float:
    """The time that a run spends in the loops whose forks could be compared."""
    return float(_kept(filtered).filter(action=DEFAULT)["seconds"].sum())


def _gain_of(action: str) -> pl.Expr:
    return pl.col("gain").filter(pl.col("action") == action).first()


def decision_quality(filtered: pl.DataFrame) -> pl.DataFrame:
    """Paper 000's Figure 1: each site's speedup from a transformation, and whether the compiler was right about it."""
    frames = []
    for name, (pattern, off, on) in DECISIONS.items():
        did = pl.col("llvm").first().str.contains(pattern)
        effective = _kept(filtered).filter((pl.col("applied") != pl.col("llvm")) | (pl.col("action") == DEFAULT))
        gain = pl.when(did).then(_gain_of(DEFAULT) - _gain_of(off)).otherwise(_gain_of(on) - _gain_of(DEFAULT))
        frames.append(effective.group_by(_SITE).agg(decision=pl.lit(name), did=did, speedup=gain.exp()).drop_nulls())
    right = pl.when(pl.col("did") == (pl.col("speedup") > 1)).then(pl.lit("true")).otherwise(pl.lit("false"))
    sign = pl.when("did").then(pl.lit("positive")).otherwise(pl.lit("negative"))
    return pl.concat(frames).with_columns(outcome=pl.concat_str(right, sign, separator=" "))


def interaction(filtered: pl.DataFrame) -> pl.Series:
    """For each site with nested forks: the speedup of peeling and unrolling together over the product of each alone."""
    alone = sum((_gain_of(action) for action in PEEL_AND_UNROLL.split("+")), -_gain_of(DEFAULT))
    return _kept(filtered).group_by(_SITE).agg(ratio=(_gain_of(PEEL_AND_UNROLL) - alone).exp())["ratio"].drop_nulls()
