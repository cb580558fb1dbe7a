"""The inlining thesis's graph network, in PyTorch Geometric."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch_geometric.nn import GCNConv

from learning.inlining.calls import Calls
from learning.inlining.networks import GRAPH, Network

_STEPS, _LEARNING_RATE = 120, 0.05


class Gcn(torch.nn.Module):
    """The thesis ends in a softmax over one output, which is always 1. This gives the call's own node's logit."""

    def __init__(self, types: int, hidden: int) -> None:
        super().__init__()
        self.types = types
        self.first, self.second = GCNConv(types, hidden, cached=True), GCNConv(hidden, 1, cached=True)

    def forward(self, calls: Calls) -> torch.Tensor:
        """One module sees one set of calls, whose normalised edges it keeps."""
        types, edges, roots = (torch.from_numpy(array.astype(np.int64)) for array in calls.merged)
        nodes = torch.nn.functional.one_hot(types.where(types < self.types, 0), self.types).float()
        scores: torch.Tensor = self.second(self.first(nodes, edges).relu(), edges)
        return scores[roots, 0]


def imitate(calls: Calls, hidden: int, seed: int) -> Network:
    torch.manual_seed(seed)
    # Sums over several threads differ in their last bits from run to run.
    torch.set_num_threads(1)
    module, answers = Gcn(calls.types, hidden), torch.from_numpy(calls.answers.astype(np.float32))
    optimiser = torch.optim.Adam(module.parameters(), _LEARNING_RATE)
    for _ in range(_STEPS):
        optimiser.zero_grad()
        torch.autograd.backward(torch.nn.functional.binary_cross_entropy_with_logits(module(calls), answers))
        optimiser.step()
    return {
        "kind": GRAPH,
        "first": module.first.lin.weight.T.tolist(),
        "first_bias": module.first.bias.tolist(),
        "second": module.second.lin.weight[0].tolist(),
        "second_bias": module.second.bias.item(),
    }


def reference_logits(network: Network, calls: Calls) -> NDArray[np.float64]:
    """What exports are checked against."""
    module = Gcn(len(network["first"]), len(network["second"]))
    weights = {"first.lin.weight": np.transpose(network["first"]), "first.bias": network["first_bias"]}
    weights |= {"second.lin.weight": [network["second"]], "second.bias": [network["second_bias"]]}
    module.load_state_dict({name: torch.tensor(values, dtype=torch.float32) for name, values in weights.items()})
    with torch.no_grad():
        return np.asarray(module(calls), np.float64)
