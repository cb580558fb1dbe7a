"""Evaluates a network. compilers/inline_policy.py declares the format."""

from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from learning.inlining.calls import Calls

Network = dict[str, Any]
Kind = Literal["rich", "thesis", "graph"]
KINDS: tuple[Kind, ...] = get_args(Kind)
FEED_FORWARD, GRAPH = "feed-forward", "graph"
THESIS_FEATURES = ("estNodeSize", "estNodeCycles", "codeSize", "maxStackSize")
# The compilers add in single precision, so nearer to zero than this they might decide the other way.
_SURE = 1e-4


def constant(*, inlines: bool) -> Network:
    return {"kind": FEED_FORWARD, "inputs": [], "nodes": [{"bias": 1.0 if inlines else -1.0, "links": []}]}


def logits(network: Network, calls: Calls) -> NDArray[np.float64]:
    """A call is inlined if its logit is positive."""
    if network["kind"] == GRAPH:
        first = np.array(network["first"])
        by_type, to_calls = (calls if calls.types == len(first) else replace(calls, types=len(first))).spreading
        hidden = np.maximum(by_type @ first + network["first_bias"], 0)
        return np.asarray(to_calls @ (hidden @ network["second"]) + network["second_bias"])
    inputs = network["inputs"]
    scaled = calls.columns([entry["name"] for entry in inputs]) - [entry["mean"] for entry in inputs]
    values = list((scaled * [entry["scale"] for entry in inputs]).T)
    for node in network["nodes"]:
        total = np.full(len(calls), float(node["bias"]))
        for source, weight in node["links"]:
            total += weight * values[source]
        values.append(np.maximum(total, 0))
    return total


def agrees(network: Network, calls: Calls) -> bool:
    """Whether it would surely give the same answers, and so be asked the same questions and make the same code."""
    if not len(calls):
        return True
    if network["kind"] == GRAPH and not calls.graphs:
        return False
    return bool((np.where(calls.answers, 1, -1) * logits(network, calls) > _SURE).all())
