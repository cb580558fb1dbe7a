"""The portable format of a model. Whatever passes here becomes C that stays within its arrays and ends."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

FORMAT = 1

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


class ExportError(Exception):
    """A model cannot be exported, or its C cannot be checked."""


@dataclass(frozen=True)
class Tree:
    """Nodes in preorder: a split's left child is the next node, and its right child is `right` nodes on.

    A row goes left when its feature is below `value`, or is NaN and `missing_left` is 1.
    A leaf has `right` 0 and predicts `value`.
    """

    feature: Integers
    value: Floats
    right: Integers
    missing_left: Integers


@dataclass(frozen=True)
class Trees:
    """Each output is its base plus one leaf from each tree of its forest, added in order."""

    features: int
    outputs: int
    bases: Floats
    forests: list[list[Tree]]


@dataclass(frozen=True)
class Dense:
    """`weights` is flat, with all the weights of one input together."""

    weights: Floats
    bias: Floats


@dataclass(frozen=True)
class Norm:
    scale: Floats
    shift: Floats


@dataclass(frozen=True)
class Block:
    """Adds second(relu(first(relu(norm(state))))) to the state."""

    norm: Norm
    first: Dense
    second: Dense


@dataclass(frozen=True)
class Member:
    stem: Dense
    blocks: list[Block]
    head_norm: Norm
    head: Dense


@dataclass(frozen=True)
class Network:
    """The features at `columns` are compressed, standardised and clipped for each member.

    An output is the members' mean, less their mean distance from it.
    """

    features: int
    outputs: int
    columns: Integers
    mean: Floats
    scale: Floats
    clip: float
    members: list[Member]


def parse(portable: dict[str, Any]) -> Trees | Network:
    if (version := _field(portable, "format")) != FORMAT:
        raise ExportError(f"the model has format {version!r}, but this Forkwise reads {FORMAT}. Train it again.")
    kind, outputs = _field(portable, "kind"), _field(portable, "outputs")
    features = len(_list(portable, "feature_names"))
    if type(outputs) is not int or outputs < 1 or features < 1:
        raise ExportError(f"the model needs features and outputs, but has {features} and {outputs!r}")
    if kind == "trees":
        return _trees(portable, features, outputs)
    if kind == "network":
        return _network(portable, features, outputs)
    raise ExportError(f"the model's kind must be trees or network, not {kind!r}")


def _trees(data: object, features: int, outputs: int) -> Trees:
    forests = _list(data, "forests", outputs)
    if not all(isinstance(forest, list) for forest in forests):
        raise ExportError("the model's 'forests' must hold lists of trees")
    trees = [[_tree(tree, features) for tree in forest] for forest in forests]
    return Trees(features, outputs, _floats(data, "bases", outputs), trees)


def _tree(data: object, features: int) -> Tree:
    nodes = len(_list(data, "value"))
    right = _indices(data, "right", nodes, limit=nodes)
    if nodes == 0 or (np.arange(nodes) + right >= nodes).any():
        raise ExportError("one of the model's trees is empty, or its 'right' points past its last node")
    return Tree(
        feature=_indices(data, "feature", nodes, limit=features),
        value=_floats(data, "value", nodes),
        right=right,
        missing_left=_indices(data, "missing_left", nodes, limit=2),
    )


def _network(data: object, features: int, outputs: int) -> Network:
    inputs, members = len(_list(data, "columns")), _list(data, "members")
    if inputs == 0 or not members:
        raise ExportError("the model's 'columns' and 'members' must not be empty")
    return Network(
        features=features,
        outputs=outputs,
        columns=_indices(data, "columns", inputs, limit=features),
        mean=_floats(data, "mean", inputs),
        scale=_floats(data, "scale", inputs),
        clip=float(_finite([_field(data, "clip")], "clip")[0]),
        members=[_member(member, inputs, outputs) for member in members],
    )


def _member(data: object, inputs: int, outputs: int) -> Member:
    if not (width := len(_list(_field(data, "stem"), "bias"))):
        raise ExportError("the model's 'stem' must not be empty")
    return Member(
        stem=_dense(_field(data, "stem"), inputs, width),
        blocks=[_block(block, width) for block in _list(data, "blocks")],
        head_norm=_norm(_field(data, "head_norm"), width),
        head=_dense(_field(data, "head"), width, outputs),
    )


def _block(data: object, width: int) -> Block:
    first, second = (_dense(_field(data, name), width, width) for name in ("first", "second"))
    return Block(_norm(_field(data, "norm"), width), first, second)


def _dense(data: object, inputs: int, outputs: int) -> Dense:
    return Dense(_floats(data, "weights", inputs * outputs), _floats(data, "bias", outputs))


def _norm(data: object, width: int) -> Norm:
    return Norm(_floats(data, "scale", width), _floats(data, "shift", width))


def _field(data: object, name: str) -> Any:
    if not isinstance(data, dict) or name not in data:
        raise ExportError(f"the model lacks {name!r}")
    return data[name]


def _list(data: object, name: str, length: int | None = None) -> list[Any]:
    values = _field(data, name)
    if not isinstance(values, list):
        raise ExportError(f"the model's {name!r} must be a list")
    if length is not None and len(values) != length:
        raise ExportError(f"the model's {name!r} has {len(values)} entries, but needs {length}")
    return values


def _floats(data: object, name: str, length: int) -> Floats:
    return _finite(_list(data, name, length), name)


def _finite(values: list[Any], name: str) -> Floats:
    # From here on, a number rounds to infinity as a float32.
    overflow = 2.0**128 - 2.0**103
    if not all(isinstance(value, int | float) and abs(value) < overflow for value in values):
        raise ExportError(f"the model's {name!r} must hold finite float32 numbers")
    return np.array(values, dtype=np.float32)


def _indices(data: object, name: str, length: int, limit: int) -> Integers:
    values = _list(data, name, length)
    if not all(type(value) is int and 0 <= value < limit for value in values):
        raise ExportError(f"the model's {name!r} must hold whole numbers from 0 to {limit - 1}")
    return np.array(values, dtype=np.int64)
