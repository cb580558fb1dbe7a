"""The inputs on which exported C is most likely to disagree with its model."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from compilers.export.portable import ExportError, Floats, Tree, Trees, parse

_MAX_GIVEN_ROWS = 2000
_INFINITY = np.float32(np.inf)
_LIMITS = np.finfo(np.float32)
_TREE_EXTREMES = (np.nan, 0.0, -0.0, np.inf, -np.inf)
_NETWORK_EXTREMES = (0.0, _LIMITS.tiny, -1.0, 1e9, _LIMITS.max, _LIMITS.min)

# The splits above a node, each with whether the way there goes left.
_Path = tuple[tuple[int, bool], ...]


def probe_rows(portable: dict[str, Any], rows: Floats, seed: int) -> Floats:
    """`rows` (a sample, if many), and variants of them at extreme values and around every threshold."""
    model = parse(portable)
    rows = checked_rows(rows, model.features)
    rng = np.random.default_rng(seed)
    if len(rows) > _MAX_GIVEN_ROWS:
        rows = rng.choice(rows, _MAX_GIVEN_ROWS, replace=False)
    probes = [rows]
    for extreme in _TREE_EXTREMES if isinstance(model, Trees) else _NETWORK_EXTREMES:
        one_feature_each = rng.choice(rows, model.features)
        np.fill_diagonal(one_feature_each, extreme)
        probes += [one_feature_each, np.full((1, model.features), extreme, dtype=np.float32)]
    if isinstance(model, Trees):
        probes += _around_thresholds(model, rows, rng)
    return np.concatenate(probes)


def checked_rows(rows: Floats, features: int) -> Floats:
    if rows.ndim != 2 or rows.shape[1] != features or len(rows) == 0:
        raise ExportError(f"the check needs at least one row of {features} features, but got shape {rows.shape}")
    return np.asarray(rows, dtype=np.float32)


def _around_thresholds(model: Trees, rows: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    seen = set()
    for tree in (tree for forest in model.forests for tree in forest):
        for node, path in _splits(tree):
            feature, threshold = tree.feature[node], tree.value[node]
            if (feature, threshold) in seen:
                continue
            seen.add((feature, threshold))
            probes = np.tile(_steered(rows[rng.integers(len(rows))], tree, path), (4, 1))
            below, above = np.nextafter(threshold, -_INFINITY), np.nextafter(threshold, _INFINITY)
            probes[:, feature] = below, threshold, above, np.nan
            yield probes


def _splits(tree: Tree) -> Iterator[tuple[int, _Path]]:
    right = tree.right.tolist()
    paths: dict[int, _Path] = {0: ()}
    for node, offset in enumerate(right):
        if offset and node in paths:
            yield node, paths[node]
            paths[node + 1] = (*paths[node], (node, True))
            paths[node + offset] = (*paths[node], (node, False))


def _steered(row: Floats, tree: Tree, path: _Path) -> Floats:
    """`row`, changed to follow `path`: a probe that never reaches its split would test nothing."""
    row = row.copy()
    for node, goes_left in path:
        feature, threshold = tree.feature[node], tree.value[node]
        if goes_left and not row[feature] < threshold:
            row[feature] = np.nextafter(threshold, -_INFINITY)
        elif not goes_left and not row[feature] >= threshold:
            row[feature] = threshold
    return row
