"""The networks that an evolution starts from. Each imitates the compiler's heuristic as well as its inputs allow."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learning.inlining.calls import Calls, joined
from learning.inlining.networks import FEED_FORWARD, GRAPH, THESIS_FEATURES, Kind, Network, logits

ADVICE = "advice"
_THESIS_HIDDEN, _GRAPH_HIDDEN = 3, 8
_SAMPLE, _GRAPH_SAMPLE = 20_000, 3000
# Keeps a feature that is nearly constant from swamping the others where it does differ.
_LEAST_SPREAD = 0.5
# Together, the forked calls weigh this much beside the imitated ones.
_FORKS_SHARE = 0.1
# Against a penalty of 1 on the squared weights.
_SIZES_WEIGHT, _IMITATION_WEIGHT = 250, 15
_CAPPED_STAKES = 0.9
# A bias and weights. The call of a callee with a loop is a small part of its time.
_HUNCHES = (0.2, {"frequency": 0.4}), (0.5, {"frequency": 0.3, "callee_loops": -0.2, "callee_uses": -0.25})
# The most nodes of a method and of a constructor. Graal's later inlining takes most such callees anyway, and a
# constructor that is inlined early leaves less code.
_SMALL_CALLEES = ((1, 22), (14, 14), (18, 28), (24, 24))
# Large enough that advice to inline is followed for any callee that could fold away.
_ADVICE_WEIGHT = 4.0

Floats = NDArray[np.float64]


def initial_network(kind: Kind, calls: Calls, seed: int) -> Network:
    """`calls` have the compiler's own answers. Where these are all alike or unknown, the weights are random."""
    if kind == "rich":
        return _linear(_inputs(calls, calls.names), [float(name == ADVICE) for name in calls.names], 0.0)
    if len(set(calls.answers.tolist())) < 2:
        return _random(kind, calls, np.random.default_rng(seed))
    if kind == "graph":
        from learning.inlining.gcn import imitate

        calls = calls.sample(_GRAPH_SAMPLE, seed)
        return _steadied(imitate(calls, _GRAPH_HIDDEN, seed), calls)
    from sklearn.neural_network import MLPClassifier

    calls = calls.sample(_SAMPLE, seed)
    inputs = _inputs(calls, THESIS_FEATURES)
    model = MLPClassifier((_THESIS_HIDDEN,), solver="lbfgs", alpha=0.1, max_iter=300, random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        model.fit(_scaled(calls, inputs), calls.answers)
    return _steadied(_layered(inputs, model.coefs_, model.intercepts_), calls)


def taught_by_forks(calls: Calls, forked: Calls, shares: Floats, seed: int) -> Network:
    """A rich network that also gives the answers of `forked`, the more so the more of a run's time they change."""
    calls, stakes = calls.sample(_SAMPLE, seed), np.sqrt(np.abs(shares))
    return _fitted(calls, np.ones(len(calls)), forked, _FORKS_SHARE * len(calls) * stakes / stakes.sum())


def taught_by_sizes(calls: Calls, forked: Calls, shares: Floats, seed: int) -> Network:
    """A rich network that gives the answers of `forked`, the more so the more code they save."""
    calls, stakes = calls.sample(_SAMPLE, seed), np.minimum(np.abs(shares), np.quantile(np.abs(shares), _CAPPED_STAKES))
    # No fork tries what is far over the compiler's threshold, so there the compiler must teach.
    sureness = np.abs(calls.columns([ADVICE])[:, 0])
    return _fitted(calls, _IMITATION_WEIGHT * sureness / sureness.sum(), forked, _SIZES_WEIGHT * stakes / stakes.sum())


def _fitted(calls: Calls, weights: Floats, forked: Calls, stakes: Floats) -> Network:
    """It is linear: with a hidden layer it fits the forks better, and does worse on other programs."""
    from sklearn.linear_model import LogisticRegression

    inputs, both = _inputs(calls, calls.names), joined([calls, forked])
    if len(set(both.answers.tolist())) < 2:
        return initial_network("rich", calls, 0)
    model = LogisticRegression(max_iter=1000).fit(_scaled(both, inputs), both.answers, np.append(weights, stakes))
    return _steadied(_linear(inputs, model.coef_[0].tolist(), float(model.intercept_[0])), calls)


def hunches(calls: Calls) -> list[Network]:
    """Rich networks that are bolder than LLVM where a call seems to run often."""
    inputs = _inputs(calls, calls.names)
    return [
        _linear(inputs, [(weights | {ADVICE: 1.0}).get(name, 0.0) for name in calls.names], bias)
        for bias, weights in _HUNCHES
    ]


def small_callees(calls: Calls) -> list[Network]:
    """Rich networks that follow advice to inline, and also inline each callee up to some size against it."""
    inputs = _inputs(calls, calls.names)

    def up_to(method: int, constructor: int) -> Network:
        # The inputs are logarithms, so a constructor's 1 counts as log(2).
        more = math.log2((constructor + 1.5) / (method + 1.5))
        raw = {ADVICE: _ADVICE_WEIGHT, "callee_nodes": -1, "callee_is_constructor": more}
        weights = [raw.get(entry["name"], 0.0) / entry["scale"] for entry in inputs]
        centre = sum(raw.get(entry["name"], 0.0) * entry["mean"] for entry in inputs)
        return _linear(inputs, weights, _ADVICE_WEIGHT * math.log(2) + math.log(method + 1.5) + centre)

    return [up_to(*most) for most in _SMALL_CALLEES]


def _inputs(calls: Calls, names: Sequence[str]) -> list[dict[str, Any]]:
    """The advice stays as it is, so that its sign alone is the compiler's heuristic."""
    inputs = [{"name": name, "mean": 0.0, "scale": 1.0} for name in names]
    for entry, column in zip(inputs, calls.columns(names).T, strict=True):
        if len(column) and entry["name"] != ADVICE:
            entry |= {"mean": float(column.mean()), "scale": 1 / max(float(column.std()), _LEAST_SPREAD)}
    return inputs


def _scaled(calls: Calls, inputs: Sequence[dict[str, Any]]) -> Floats:
    names, means, scales = ([entry[key] for entry in inputs] for key in ("name", "mean", "scale"))
    return np.asarray((calls.columns(names) - means) * scales)


def _linear(inputs: list[dict[str, Any]], weights: Sequence[float], bias: float) -> Network:
    links = [[source, weight] for source, weight in enumerate(weights)]
    return {"kind": FEED_FORWARD, "inputs": inputs, "nodes": [{"bias": bias, "links": links}]}


def _layered(inputs: list[dict[str, Any]], weights: Sequence[Floats], biases: Sequence[Floats]) -> Network:
    nodes, start = [], 0
    for layer, offsets in zip(weights, biases, strict=True):
        for column, bias in zip(layer.T.tolist(), offsets.tolist(), strict=True):
            nodes.append({"bias": bias, "links": [[start + row, weight] for row, weight in enumerate(column)]})
        start += len(layer)
    return {"kind": FEED_FORWARD, "inputs": inputs, "nodes": nodes}


def _random(kind: Kind, calls: Calls, chance: np.random.Generator) -> Network:
    if kind == "graph":
        first, second = chance.normal(size=(calls.types, _GRAPH_HIDDEN)), chance.normal(size=_GRAPH_HIDDEN)
        layers = {"first": first.tolist(), "first_bias": [0.0] * _GRAPH_HIDDEN, "second": second.tolist()}
        return {"kind": GRAPH, **layers, "second_bias": 0.0}
    shapes = (len(THESIS_FEATURES), _THESIS_HIDDEN), (_THESIS_HIDDEN, 1)
    weights = [chance.normal(scale=0.5, size=shape) for shape in shapes]
    return _layered(
        _inputs(calls, THESIS_FEATURES), weights, [chance.normal(scale=0.1, size=width) for _, width in shapes]
    )


def _steadied(network: Network, calls: Calls) -> Network:
    """The same answers from logits with a spread of 1, so that one size of mutation suits every network."""
    factor = 1 / (float(logits(network, calls).std()) or 1)
    if network["kind"] == GRAPH:
        second = [factor * weight for weight in network["second"]]
        return network | {"second": second, "second_bias": factor * network["second_bias"]}
    *hidden, last = network["nodes"]
    links = [[source, factor * weight] for source, weight in last["links"]]
    return network | {"nodes": [*hidden, {"bias": factor * last["bias"], "links": links}]}
