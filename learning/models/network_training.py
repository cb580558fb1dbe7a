"""Trains the residual network."""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from learning.models.examples import Examples
from learning.models.fitted import Inputs
from learning.models.network import Committee, Network, ResidualNetwork
from learning.models.scaling import Scaling
from learning.models.settings import Settings

_VALIDATION_SHARE = 0.1
# Small data gets smaller batches, or an epoch would be a single step.
_SMALL_DATA_STEPS = 8
_MIN_BATCH = 16
# Batch norm needs two rows, and validation another.
_MIN_ROWS = 3
_INFLUENCE_ROWS = 512


@dataclass(frozen=True)
class _Data:
    features: Tensor
    targets: Tensor
    weights: Tensor
    is_classification: bool

    def loss(self, module: ResidualNetwork, rows: Tensor) -> Tensor:
        outputs, targets = module(self.features[rows]), self.targets[rows]
        if self.is_classification:
            return nn.functional.binary_cross_entropy_with_logits(outputs, targets, weight=self.weights[rows])
        return (self.weights[rows] * torch.square(outputs - targets)).mean()


def fit_network(examples: Examples, seed: int, settings: Settings) -> Network:
    columns = examples.informative_columns(settings.min_varying_share)
    scaling = Scaling.of(examples.features[:, columns])
    features = torch.from_numpy(scaling.apply(examples.features[:, columns]))
    with _repeatable(seed, settings.threads):
        module = Committee([_fit_member(examples, features, settings) for _ in range(settings.members)])
        influence = _influence(module.eval(), features)
    return Network(Inputs(list(examples.feature_names), columns, influence), scaling, module)


def _fit_member(examples: Examples, features: Tensor, settings: Settings) -> ResidualNetwork:
    labelled = examples.labelled(max(settings.min_labels, _MIN_ROWS))
    module = ResidualNetwork(features.shape[1], examples.outputs, settings.width, settings.blocks, settings.dropout)
    # Starting from "no gain" leaves an undertrained network cautious rather than random.
    nn.init.zeros_(module.head.weight)
    nn.init.zeros_(module.head.bias)
    unit = 1.0
    if labelled.any():
        targets = np.where(labelled, examples.targets, 0).astype(np.float32)
        weights = np.where(labelled, examples.weights, 0).astype(np.float64)
        is_classification = examples.task == "classification"
        if not is_classification:
            # Log speedups are a few hundredths, far too small for the optimiser's steps.
            unit = math.sqrt(np.average(np.square(targets), weights=weights)) or 1.0
        weights /= weights[labelled].mean()
        data = _Data(features, torch.from_numpy(targets / unit), torch.from_numpy(weights).float(), is_classification)
        _train(module, data, settings)
    _finish_head(module.head, unit, torch.from_numpy(~labelled.any(axis=0)), examples.abstention)
    return module


@contextmanager
def _repeatable(seed: int, threads: int) -> Iterator[None]:
    """PyTorch's generator and thread count are global, so they are put back afterwards."""
    previous_threads = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(previous_threads)


def _train(module: ResidualNetwork, data: _Data, settings: Settings) -> None:
    """Leave `module` as it was after the epoch with the lowest validation loss."""
    rows = _shuffled(data.weights.any(dim=1).nonzero().flatten())
    held_out = math.ceil(_VALIDATION_SHARE * len(rows))
    validation, training = rows[:held_out], rows[held_out:]
    steps = max(1, len(training) // settings.batch_size, min(_SMALL_DATA_STEPS, len(training) // _MIN_BATCH))
    optimiser = torch.optim.AdamW(
        module.parameters(), lr=settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, settings.epochs)
    best_loss, best_state = math.inf, copy.deepcopy(module.state_dict())
    for _ in range(settings.epochs):
        module.train()
        for batch in _shuffled(training).tensor_split(steps):
            optimiser.zero_grad()
            torch.autograd.backward(data.loss(module, batch))
            optimiser.step()
        schedule.step()
        with torch.no_grad():
            loss = float(data.loss(module.eval(), validation))
        if loss < best_loss:
            best_loss, best_state = loss, copy.deepcopy(module.state_dict())
    module.load_state_dict(best_state)


def _shuffled(rows: Tensor) -> Tensor:
    return rows[torch.randperm(len(rows))]


@torch.no_grad()
def _finish_head(head: nn.Linear, unit: float, abstains: Tensor, abstention: float) -> None:
    """Return to the targets' own unit, and fix the outputs that had too few labels."""
    head.weight.mul_(unit)[abstains] = 0
    head.bias.mul_(unit)[abstains] = abstention


def _influence(module: Committee, features: Tensor) -> list[float]:
    """Gradient times input: how far each feature's distance from its mean moves the outputs."""
    sample = _shuffled(features)[:_INFLUENCE_ROWS].clone().requires_grad_()
    total = torch.zeros(features.shape[1])
    for output in module(sample).sum(dim=0):
        (gradient,) = torch.autograd.grad(output, sample, retain_graph=True)
        total += (gradient * sample.detach()).abs().mean(dim=0)
    return [float(value) for value in total]
