"""Steers the plugin that counts branches or attaches their counted chances, and reads what it logged."""

import base64
import json
from pathlib import Path

import numpy as np
import polars as pl

from compilers.llvm.features import branch_features
from learning.heuristics.branch import KINDS


def counting_environment(folder: Path) -> dict[str, str]:
    """Makes the compiler log its sites in the build's `folder`."""
    (folder / "log").mkdir()
    return {"FORKWISE_BRANCH_LOG": str(folder / "log")}


def chances_environment(chances: pl.DataFrame, path: Path) -> dict[str, str]:
    """Makes the compiler give each `site` its `chance`."""
    chances.select("site", "chance").write_csv(path, separator=" ", include_header=False, float_scientific=False)
    return {"FORKWISE_BRANCH_CHANCES": str(path)}


def read_branches(folder: Path, counts: pl.DataFrame) -> pl.DataFrame:
    """Every function's entry and every choice that ran, from the build's log and the timer's `counts`."""
    names, parts = list(branch_features()), []
    # Copies of a function differ in their callers. Sorting by content makes it the same copy that is kept each time.
    for text in sorted(path.read_text() for path in (folder / "log").iterdir()):
        records = json.loads(text)
        vectors = np.frombuffer(b"".join(base64.b64decode(record.pop("features")) for record in records), np.float32)
        sites = pl.DataFrame(records).explode("sites", "hinted").rename({"sites": "site"})
        parts.append(sites.with_columns(features=pl.Series(vectors.reshape(-1, len(names)))))
    kind = pl.col("features").arr.get(names.index("kind")).cast(pl.Int64).replace_strict(dict(enumerate(KINDS)))
    counted = counts.select("site", executions="entries", taken="iterations")
    return (
        pl.concat(parts)
        .unique("site", keep="first", maintain_order=True)
        .join(counted, on="site", how="left")
        # The last three digits of an id number the arms of a switch.
        .with_columns(pl.col("executions", "taken").fill_null(0), kind=kind, choice=pl.col("site").str.head(-3))
        .with_columns(pl.col("executions").sum().over("choice"), pl.col("features").arr.to_list())
        # Threads may have lost more updates of one counter than of the other.
        .with_columns(taken=pl.min_horizontal("taken", "executions"))
        .filter((pl.col("executions") > 0) | (pl.col("kind") == "entry"))
        .sort("site")
    )
