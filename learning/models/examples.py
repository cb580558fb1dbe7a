"""What a model learns from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Examples:
    """One row a site. A target is NaN where its output was not measured; a classifier's are shares, from 0 to 1."""

    features: Floats
    feature_names: Sequence[str]
    targets: Floats
    weights: Floats
    task: Literal["regression", "classification"]

    def __post_init__(self) -> None:
        if self.task not in ("regression", "classification"):
            raise ValueError(f"the task must be regression or classification, not {self.task!r}")
        if self.features.ndim != 2 or not 0 < self.features.shape[1] == len(self.feature_names):
            raise ValueError(f"features of shape {self.features.shape} do not fit {len(self.feature_names)} names")
        if self.targets.ndim != 2 or len(self.targets) != len(self.features) or self.outputs == 0:
            raise ValueError(f"targets of shape {self.targets.shape} do not fit {len(self.features)} rows")
        if self.weights.shape != self.targets.shape:
            raise ValueError(f"weights have shape {self.weights.shape}, but targets {self.targets.shape}")
        measured = ~np.isnan(self.targets)
        if np.isinf(self.targets).any():
            raise ValueError("targets must be finite, or NaN where not measured")
        if not (np.isfinite(self.weights) & (self.weights >= 0))[measured].all():
            raise ValueError("weights of measured targets must be finite and not negative")
        if self.task == "classification" and (np.abs(self.targets[measured] - 0.5) > 0.5).any():
            raise ValueError("classification targets must lie between 0 and 1")

    @property
    def outputs(self) -> int:
        return int(self.targets.shape[1])

    @property
    def abstention(self) -> float:
        """The prediction that leaves the decision to the compiler: no gain, or the logit of a clear no."""
        return 0.0 if self.task == "regression" else -4.0

    def labelled(self, min_labels: int) -> NDArray[np.bool_]:
        """Which targets to learn from: those measured and weighted, in outputs that have enough of them."""
        usable = ~np.isnan(self.targets) & (self.weights > 0)
        labelled: NDArray[np.bool_] = usable & (usable.sum(axis=0) >= min_labels)
        return labelled

    def informative_columns(self, min_varying_share: float) -> list[int]:
        """The sparsity filter of paper 000, section 5.4."""
        rows = len(self.features)
        commonest = [np.unique(column, return_counts=True)[1].max(initial=0) for column in self.features.T]
        kept = [index for index, count in enumerate(commonest) if rows - count >= max(1, min_varying_share * rows)]
        # Neither library takes an empty input, and one useless column does no harm.
        return kept or [0]
