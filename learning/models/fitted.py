"""What every trained model can do."""

import json
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from learning.models.examples import Floats

Kind = Literal["trees", "network"]

FORMAT = 1
DESCRIPTION_FILE = "model.json"


@dataclass(frozen=True)
class Inputs:
    """All features, the columns that passed the sparsity filter, and how much the model leans on each of those."""

    feature_names: list[str]
    columns: list[int]
    influence: list[float]


class Fitted(ABC):
    kind: ClassVar[Kind]

    def __init__(self, inputs: Inputs, outputs: int) -> None:
        self.inputs = inputs
        self.outputs = outputs

    def predict(self, features: Floats) -> Floats:
        """One row of outputs for each full feature vector; a classifier's are logits."""
        width = len(self.inputs.feature_names)
        if features.ndim != 2 or features.shape[1] != width:
            raise ValueError(f"the model takes rows of {width} features, but got shape {features.shape}")
        if len(features) == 0:
            return np.empty((0, self.outputs), dtype=np.float32)
        return self._predict(np.ascontiguousarray(features[:, self.inputs.columns], dtype=np.float32))

    def importances(self) -> dict[str, float]:
        """Each feature's share of the model's influence; all are 0 when the model is constant."""
        names, total = self.inputs.feature_names, sum(self.inputs.influence) or 1.0
        used = zip(self.inputs.columns, self.inputs.influence, strict=True)
        return dict.fromkeys(names, 0.0) | {names[column]: influence / total for column, influence in used}

    def portable(self) -> dict[str, Any]:
        """The model as plain JSON data, which `compilers.export` turns into C."""
        return self._header() | {"feature_names": list(self.inputs.feature_names)} | self._arrays()

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        details = self._save(folder)
        # Written last, so that an interrupted save does not look like a model.
        description = self._header() | {"inputs": asdict(self.inputs)} | details
        (folder / DESCRIPTION_FILE).write_text(json.dumps(description))

    def _header(self) -> dict[str, Any]:
        return {"format": FORMAT, "kind": self.kind, "outputs": self.outputs}

    @abstractmethod
    def _predict(self, kept_features: Floats) -> Floats:
        """Predict from the columns that passed the sparsity filter."""

    @abstractmethod
    def _arrays(self) -> dict[str, Any]:
        """This kind's part of the portable data."""

    @abstractmethod
    def _save(self, folder: Path) -> dict[str, Any]:
        """Write the library's files, and return what else loading them needs."""


def short_floats(values: ArrayLike) -> list[float]:
    """A flat list of the shortest decimals that round to the same float32, which halves the JSON."""
    return [float(str(value)) for value in np.asarray(values, dtype=np.float32).ravel()]
