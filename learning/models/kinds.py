"""Picks a kind's module, and so imports XGBoost or PyTorch only when it is needed."""

import json
from importlib.util import find_spec
from pathlib import Path

from learning.models.examples import Examples
from learning.models.fitted import DESCRIPTION_FILE, FORMAT, Fitted, Kind
from learning.models.settings import Settings

_DEFAULTS = Settings()


def available_kinds() -> tuple[Kind, ...]:
    return ("trees", "network") if find_spec("torch") else ("trees",)


def fit(kind: Kind, examples: Examples, seed: int, settings: Settings = _DEFAULTS) -> Fitted:
    """Train a model. The same arguments give the same model."""
    _require(kind)
    if len(examples.features) == 0:
        raise ValueError("there are no examples to learn from")
    if kind == "trees":
        from learning.models.trees import fit_trees

        return fit_trees(examples, seed, settings)
    from learning.models.network_training import fit_network

    return fit_network(examples, seed, settings)


def load(folder: Path) -> Fitted:
    """Read what `Fitted.save` wrote."""
    description = json.loads((folder / DESCRIPTION_FILE).read_text())
    if description.get("format") != FORMAT:
        raise ValueError(f"{folder}: the model has format {description.get('format')}, not {FORMAT}. Train it again.")
    _require(description["kind"])
    if description["kind"] == "trees":
        from learning.models.trees import load_trees

        return load_trees(folder, description)
    from learning.models.network import load_network

    return load_network(folder, description)


def _require(kind: str) -> None:
    if kind not in ("trees", "network"):
        raise ValueError(f"the kind of model must be trees or network, not {kind!r}")
    if kind not in available_kinds():
        raise ModuleNotFoundError("networks need PyTorch. Install it with: pip install 'forkwise[networks]'")
