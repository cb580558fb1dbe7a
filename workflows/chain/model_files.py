"""What a training run leaves in its artefact, for any heuristic."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from learning.labels import Floats
from learning.models import Fitted
from warehouse.tables import declared_tables

_PROBED_SITES = 2000
_MAIN_FEATURES = 6


def model_folder(artefact: Path, row: Mapping[str, Any]) -> Path:
    return artefact / "{heuristic}-{part}-{kind}-{fold}".format(**row)


def save_model(artefact: Path, row: Mapping[str, Any], model: Fitted) -> dict[str, Any]:
    """Returns the completed row of `models`."""
    influence = model.importances()
    main = ", ".join(sorted(influence, key=lambda name: -influence[name])[:_MAIN_FEATURES])
    whole = {**row, "kind": model.kind, "main_features": main, "artefact": artefact.name}
    model.save(model_folder(artefact, whole))
    return whole


def save_rows(artefact: Path, rows: list[dict[str, Any]]) -> None:
    pl.DataFrame(rows, schema=declared_tables()["models"].schema).write_parquet(artefact / "models.parquet")


def saved_table(artefact: Path, table: str) -> pl.DataFrame:
    schema = declared_tables()[table].schema
    rows = pl.read_parquet(artefact / f"{table}.parquet", glob=False)
    return rows.select(pl.col(name).cast(kind) for name, kind in schema.items())


def save_probed_rows(artefact: Path, heuristic: str, features: Floats) -> None:
    """Real feature vectors, from which the check of the exported C starts."""
    np.save(artefact / f"{heuristic}-features.npy", features[:: len(features) // _PROBED_SITES + 1])


def probed_rows(artefact: Path, heuristic: str) -> Floats:
    rows: Floats = np.load(artefact / f"{heuristic}-features.npy")
    return rows
