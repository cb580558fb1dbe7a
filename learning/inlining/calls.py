"""The calls that a compiler asked about."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Whole = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Calls:
    """A graph is its numbers of nodes and edges, each node's type, and each edge's ends. Node 0 is the call.

    `graphs` is empty if only features were logged.
    """

    names: Sequence[str]
    types: int
    features: NDArray[np.float32]
    graphs: Sequence[Whole]
    answers: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.answers)

    def columns(self, names: Sequence[str]) -> NDArray[np.float64]:
        """These features, on the logarithmic scale that networks take."""
        values = self.features[:, [self.names.index(name) for name in names]].astype(np.float64)
        return np.copysign(np.log1p(np.abs(values)), values)

    def sample(self, count: int, seed: int) -> "Calls":
        rows = np.random.default_rng(seed).permutation(len(self))[:count]
        graphs = [self.graphs[row] for row in rows] if self.graphs else []
        return Calls(self.names, self.types, self.features[rows], graphs, self.answers[rows])

    @functools.cached_property
    def merged(self) -> tuple[Whole, Whole, Whole]:
        """All graphs as one: the nodes' types, the edges' sources and targets, and the nodes that are calls."""
        roots = np.cumsum([0, *(graph[0] for graph in self.graphs[:-1])], dtype=np.int32)
        types = np.concatenate([graph[2 : 2 + graph[0]] for graph in self.graphs])
        ends = np.concatenate([graph[2 + graph[0] :] + root for graph, root in zip(self.graphs, roots, strict=True)])
        return types, ends.reshape(-1, 2).T, roots

    @functools.cached_property
    def spreading(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """What each layer of a GCN averages: each node's neighbours by type, and each call's neighbours."""
        types, edges, roots = self.merged
        nodes = np.arange(len(types))
        source, target = np.hstack([edges[:, edges[0] != edges[1]], [nodes, nodes]])
        scale = np.bincount(target) ** -0.5
        shares = scale[source] * scale[target]
        known = np.where(types < self.types, types, 0)
        by_type = sparse.csr_array((shares, (target, known[source])), shape=(len(nodes), self.types))
        return by_type, sparse.csr_array((shares, (target, source)), shape=(len(nodes), len(nodes)))[roots]


def split_graphs(flat: Whole) -> list[Whole]:
    graphs, at = [], 0
    while at < len(flat):
        end = at + 2 + int(flat[at]) + 2 * int(flat[at + 1])
        graphs.append(flat[at:end])
        at = end
    return graphs


def joined(parts: Sequence[Calls]) -> Calls:
    features, answers = np.concatenate([p.features for p in parts]), np.concatenate([p.answers for p in parts])
    return Calls(parts[0].names, parts[0].types, features, [g for part in parts for g in part.graphs], answers)
