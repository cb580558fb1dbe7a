"""Arranges one heuristic's observations as matrices, and turns them into labels."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from learning.forking import DEFAULT, SHIFTS
from learning.heuristics import ALIGN, Heuristic
from learning.models import Examples

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]
_SITE = ["program", "site"]
_BYTES_PER_INSTRUCTION = 4


@dataclass(frozen=True)
class Labelling:
    # How much more a site of a real program counts than a generated one.
    real_weight: float = 4.0
    # How much more a loss counts for a width than the heuristic's `caution` says.
    width_caution: float = 1.5


@dataclass(frozen=True)
class Measured:
    """A row a site, a column an action. NaN is "not measured"."""

    # program, site, role, group, seconds, program_seconds, llvm (what LLVM does unasked), aligned_gain
    sites: pl.DataFrame
    feature_names: Sequence[str]
    features: Floats
    available: Mask
    # The chance that an available action was forked.
    chance: Floats
    gain: Floats
    gain_picking: Floats
    gain_scoring: Floats
    added_bytes: Floats

    def __len__(self) -> int:
        return len(self.sites)

    def where(self, rows: Mask) -> Self:
        matrices = {f.name: value[rows] for f in fields(self) if isinstance(value := getattr(self, f.name), np.ndarray)}
        return replace(self, sites=self.sites.filter(rows), **matrices)  # type: ignore[arg-type]

    def has_role(self, *roles: str) -> Mask:
        return self.sites["role"].is_in(roles).to_numpy()


def arrange(heuristic: Heuristic, observations: pl.DataFrame, sites: pl.DataFrame, names: Sequence[str]) -> Measured:
    """`sites` has each site's features and actions, and its program's role, group and `program_seconds`."""
    kept = observations.filter(pl.col("dropped").is_null(), ~pl.col("action").is_in(SHIFTS))
    values = ["gain", "gain_picking", "gain_scoring", "added_bytes"]
    # Requests that LLVM answered with the same code are the same action, measured more than once.
    pooled = kept.with_columns(pl.col(values[:3]).mean().over(*_SITE, "applied"))
    if heuristic.needs_nest:
        pooled = pooled.filter(pl.col("scope") != "loop")
    if heuristic.adds_copies:
        pooled = pooled.with_columns(added_bytes="code_bytes")
    own = pooled.filter(action=DEFAULT).select(*_SITE, "scope", "seconds", llvm="applied", aligned_gain="gain")
    relevant = pl.col("actions").list.eval(pl.element().is_in(heuristic.actions)).list.any() | (
        ALIGN in heuristic.actions
    )
    rows = sites.join(own, on=_SITE).filter(relevant).sort(_SITE).with_row_index("row")

    def matrix(value: str) -> Floats:
        own_action = pl.col("applied") if heuristic.profiled else pl.lit(ALIGN)
        column = pl.when(pl.col("action") == DEFAULT).then(own_action).otherwise("action")
        cells = pooled.join(rows.select(*_SITE, "row"), on=_SITE).filter(column.is_in(heuristic.actions))
        index = cells.select(column.replace_strict(heuristic.actions, range(len(heuristic.actions)), default=0))
        result = np.full((len(rows), len(heuristic.actions)), np.nan, dtype=np.float32)
        result[cells["row"].to_numpy(), index.to_series().to_numpy()] = cells[value].cast(pl.Float32).to_numpy()
        return result

    matrices = {value: matrix(value) for value in values}
    available = np.column_stack(
        [rows["actions"].list.contains(action).to_numpy() | (action == ALIGN) for action in heuristic.actions]
    ).astype(bool)
    chance = np.ones(available.shape, dtype=np.float32)
    for own_rows in rows.group_by("program").agg("row")["row"].to_list():
        forked = (~np.isnan(matrices["gain"][own_rows])).sum(axis=0)
        chance[own_rows] = np.maximum(forked, 1) / np.maximum(available[own_rows].sum(axis=0), 1)
    features = rows["features"].list.to_array(len(names)).to_numpy().astype(np.float32).reshape(len(rows), len(names))
    if heuristic.adds_copies:
        matrices["added_bytes"] = _copied_bytes(matrices["added_bytes"], rows["scope"], features, names)
    return Measured(rows.drop("row", "scope", "features", "actions"), names, features, available, chance, **matrices)


def _copied_bytes(code: Floats, scopes: pl.Series, features: Floats, names: Sequence[str]) -> Floats:
    """The code of the loop alone, in each version and those before it. The plugin charges for the rest."""
    own, whole = (features[:, names.index(name)] for name in ("num_instr", "function_size"))
    around = own + features[:, names.index("parent_size")]
    forked = np.select([scopes.to_numpy() == "function", scopes.to_numpy() == "nest"], [whole, around], own)
    alone = np.maximum(code - _BYTES_PER_INSTRUCTION * (forked - own)[:, None], _BYTES_PER_INSTRUCTION * own[:, None])
    return np.where(np.isnan(alone), np.nan, np.nancumsum(alone, axis=1)).astype(np.float32)


def examples(heuristic: Heuristic, data: Measured, settings: Labelling) -> Examples:
    """As in paper 000, the loss is weighted by the speedup and by the time that is at stake."""
    is_align = np.array(heuristic.actions) == ALIGN
    # The shifts are the noisiest forks, so only the label of `align` rests on them. The others are on top of it.
    gain = data.gain - np.outer(data.sites["aligned_gain"].to_numpy(), ~is_align)
    gain = np.clip(gain, -heuristic.max_gain, heuristic.max_gain)
    share = (data.sites["seconds"] / data.sites["program_seconds"]).to_numpy()
    by_time = np.clip(np.sqrt(share / 0.01), 0.3, 3) * np.where(data.has_role("synthetic"), 1, settings.real_weight)
    if heuristic.task == "regression":
        is_width = [action.startswith("width") for action in heuristic.actions]
        # The losses of `align` are mostly the noise of the shifts.
        caution = np.where(is_align, 1, heuristic.caution * np.where(is_width, settings.width_caution, 1))
        # Squared error already weights by the size of the speedup.
        targets, by_speedup = np.where(gain < 0, caution * gain, gain) - heuristic.margin, np.ones_like(gain)
    else:
        worth = gain - heuristic.price_of_byte * np.nan_to_num(data.added_bytes)
        # With these weights, the logit is positive where the expected worth is.
        targets, by_speedup = np.where(np.isnan(worth), np.nan, worth > 0), 10 * np.abs(worth)
    weights = np.nan_to_num(by_speedup * by_time[:, None])
    return Examples(
        data.features, data.feature_names, targets.astype(np.float32), weights.astype(np.float32), heuristic.task
    )
