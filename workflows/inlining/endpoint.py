"""The inlining endpoint: the thesis's two payloads, singly or in a list."""

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse

from learning.inlining.calls import Calls
from learning.inlining.networks import GRAPH, Network, logits

MAX_BYTES, MAX_BATCH, MAX_NODES, MAX_EDGES = 4_000_000, 1000, 5000, 50_000
_LARGEST = 1e30
_MALFORMED, _TOO_LARGE, _UNUSABLE = 400, 413, 422


class Adviser:
    """A payload goes to the first of the networks that can take it."""

    def __init__(self, networks: Sequence[Network]) -> None:
        self._graphs = [network for network in networks if network["kind"] == GRAPH]
        self._others = [(n, [entry["name"] for entry in n["inputs"]]) for n in networks if n["kind"] != GRAPH]
        self.asked = self.refused = 0

    def answer(self, body: bytes) -> Any:
        """Raises HTTPException."""
        try:
            payload = json.loads(body)
        except (ValueError, RecursionError) as error:
            raise HTTPException(_MALFORMED, f"the body is not JSON: {error}") from error
        is_batch = isinstance(payload, list)
        if is_batch and len(payload) > MAX_BATCH:
            raise HTTPException(_TOO_LARGE, f"a batch may have {MAX_BATCH} calls, but this has {len(payload)}")
        scores = []
        for index, call in enumerate(payload if is_batch else [payload]):
            try:
                scores.append(self._logit(call))
            except HTTPException as error:
                raise HTTPException(error.status_code, f"call {index}: " * is_batch + error.detail) from error
        self.asked += len(scores)
        self.refused += sum(score <= 0 for score in scores)
        answers = [{"inline": score > 0, "probability": (1 + math.tanh(score / 2)) / 2} for score in scores]
        return answers if is_batch else answers[0]

    def _logit(self, call: object) -> float:
        if not isinstance(call, dict):
            raise HTTPException(_UNUSABLE, "a call must be an object, with features or with nodes and edges")
        network, calls = self._graph(call) if {"nodes", "edges"} & set(call) else self._features(call)
        with np.errstate(all="ignore"):
            if not math.isfinite(score := float(logits(network, calls)[0])):
                raise HTTPException(_UNUSABLE, "the network overflows on this call")
        return score

    def _features(self, call: dict[str, Any]) -> tuple[Network, Calls]:
        for name, value in call.items():
            if type(value) not in (int, float) or not abs(value) < _LARGEST:
                raise HTTPException(_UNUSABLE, f"the feature {name[:80]!a} must be a finite number below {_LARGEST:g}")
        if not self._others:
            raise HTTPException(_UNUSABLE, "this model has only a graph network, so a call needs nodes and edges")
        network, names = min(self._others, key=lambda entry: len(set(entry[1]) - set(call)))
        if missing := [name for name in names if name not in call]:
            raise HTTPException(_UNUSABLE, f"the call lacks {', '.join(missing)}")
        return network, Calls(names, 0, np.array([[call[name] for name in names]], np.float32), [], np.ones(1, bool))

    def _graph(self, call: dict[str, Any]) -> tuple[Network, Calls]:
        nodes, edges = call.get("nodes"), call.get("edges")
        if not (isinstance(nodes, list) and nodes and isinstance(edges, list)):
            raise HTTPException(_UNUSABLE, "a graph needs a list of nodes, the first being the call, and one of edges")
        if len(nodes) > MAX_NODES or len(edges) > MAX_EDGES:
            raise HTTPException(_TOO_LARGE, f"a graph may have {MAX_NODES} nodes and {MAX_EDGES} edges")
        if not self._graphs:
            raise HTTPException(_UNUSABLE, "this model has no graph network, so a call needs features")
        types, flat = len(self._graphs[0]["first"]), [len(nodes), len(edges)]
        for index, node in enumerate(nodes):
            kind = node.get("nodeType") if isinstance(node, dict) else None
            if type(kind) is not int or kind < 0:
                raise HTTPException(_UNUSABLE, f"node {index} needs a nodeType that is a whole number, 0 or more")
            flat.append(kind if kind < types else 0)
        for index, edge in enumerate(edges):
            if not (isinstance(edge, list) and len(edge) == 2 and type(edge[0]) is type(edge[1]) is int):
                raise HTTPException(_UNUSABLE, f"edge {index} must be a pair of whole numbers")
            if min(edge) < 0 or max(edge) >= len(nodes):
                raise HTTPException(_UNUSABLE, f"edge {index} is out of range: the nodes are 0 to {len(nodes) - 1}")
            flat += edge
        return self._graphs[0], Calls(
            [], types, np.empty((1, 0), np.float32), [np.array(flat, np.int32)], np.ones(1, bool)
        )


def application(adviser: Adviser) -> FastAPI:
    # The pages of the docs would load scripts from the internet.
    app = FastAPI(
        openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False}
    )

    @app.post("/predict")
    async def predict(request: Request) -> JSONResponse:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BYTES:
                raise HTTPException(_TOO_LARGE, f"the body is larger than {MAX_BYTES} bytes")
        return JSONResponse(adviser.answer(bytes(body)))

    return app
