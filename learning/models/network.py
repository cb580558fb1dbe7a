"""The residual network of paper 000, section 5.5."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from learning.models.examples import Floats
from learning.models.fitted import Fitted, Inputs, short_floats
from learning.models.scaling import CLIP, Scaling

_WEIGHTS_FILE = "network.npz"


class Block(nn.Module):
    """Full pre-activation: nothing but the addition touches the path that skips the block."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.first_norm = nn.BatchNorm1d(width)
        self.first = nn.Linear(width, width)
        self.second_norm = nn.BatchNorm1d(width)
        self.dropout = nn.Dropout(dropout)
        self.second = nn.Linear(width, width)

    def forward(self, state: Tensor) -> Tensor:
        hidden = self.first(self.first_norm(state).relu())
        change: Tensor = self.second(self.dropout(self.second_norm(hidden).relu()))
        return state + change


class ResidualNetwork(nn.Module):
    def __init__(self, inputs: int, outputs: int, width: int, blocks: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.stem = nn.Linear(inputs, width)
        self.blocks = nn.Sequential(*(Block(width, dropout) for _ in range(blocks)))
        self.head_norm = nn.BatchNorm1d(width)
        self.head = nn.Linear(width, outputs)

    def forward(self, features: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.head_norm(self.blocks(self.stem(features))).relu())
        return outputs


class Committee(nn.Module):
    """Networks that differ only in their seed. They disagree on what is unlike their data, which lowers the score."""

    def __init__(self, members: Sequence[ResidualNetwork]) -> None:
        super().__init__()
        self.members = list(members)
        self.registered = nn.ModuleList(members)

    def forward(self, features: Tensor) -> Tensor:
        opinions = torch.stack([member(features) for member in self.members])
        mean = opinions.mean(dim=0)
        return mean - (opinions - mean).abs().mean(dim=0)


class Network(Fitted):
    kind = "network"

    def __init__(self, inputs: Inputs, scaling: Scaling, module: Committee) -> None:
        super().__init__(inputs, module.members[0].head.out_features)
        self._scaling = scaling
        self._module = module.eval()

    @torch.no_grad()
    def _predict(self, kept_features: Floats) -> Floats:
        outputs: Floats = self._module(torch.from_numpy(self._scaling.apply(kept_features))).numpy()
        return outputs

    @torch.no_grad()
    def _arrays(self) -> dict[str, Any]:
        return {
            "columns": list(self.inputs.columns),
            "mean": short_floats(self._scaling.mean),
            "scale": short_floats(self._scaling.scale),
            "clip": CLIP,
            "members": [_member(member) for member in self._module.members],
        }

    def _save(self, folder: Path) -> dict[str, Any]:
        state = {name: tensor.numpy() for name, tensor in self._module.state_dict().items()}
        np.savez(
            folder / _WEIGHTS_FILE, allow_pickle=False, mean=self._scaling.mean, scale=self._scaling.scale, **state
        )
        members = self._module.members
        return {"members": len(members), "width": members[0].stem.out_features, "blocks": len(members[0].blocks)}


def load_network(folder: Path, description: dict[str, Any]) -> Network:
    inputs = Inputs(**description["inputs"])
    shape = len(inputs.columns), description["outputs"], description["width"], description["blocks"]
    module = Committee([ResidualNetwork(*shape) for _ in range(description["members"])])
    with np.load(folder / _WEIGHTS_FILE, allow_pickle=False) as arrays:
        module.load_state_dict({name: torch.from_numpy(arrays[name]) for name in module.state_dict()})
        return Network(inputs, Scaling(arrays["mean"], arrays["scale"]), module)


def _member(module: ResidualNetwork) -> dict[str, Any]:
    return {
        "stem": _dense(module.stem.weight, module.stem.bias),
        "blocks": [_block(block) for block in module.blocks if isinstance(block, Block)],
        "head_norm": _norm(module.head_norm),
        "head": _dense(module.head.weight, module.head.bias),
    }


def _block(block: Block) -> dict[str, Any]:
    # Only the second norm folds into a layer: the first has the skip path before it and a ReLU after it.
    scale, shift = _as_affine(block.second_norm)
    return {
        "norm": _norm(block.first_norm),
        "first": _dense(block.first.weight * scale[:, None], block.first.bias * scale + shift),
        "second": _dense(block.second.weight, block.second.bias),
    }


def _as_affine(norm: nn.BatchNorm1d) -> tuple[Tensor, Tensor]:
    state = norm.state_dict()
    scale = state["weight"].double() / (state["running_var"].double() + norm.eps).sqrt()
    return scale, state["bias"] - state["running_mean"] * scale


def _norm(norm: nn.BatchNorm1d) -> dict[str, list[float]]:
    scale, shift = _as_affine(norm)
    return {"scale": short_floats(scale.numpy()), "shift": short_floats(shift.numpy())}


def _dense(weight: Tensor, bias: Tensor) -> dict[str, list[float]]:
    return {"weights": short_floats(weight.detach().numpy().T), "bias": short_floats(bias.detach().numpy())}
