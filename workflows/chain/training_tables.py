"""All that models are trained from. They come from the warehouse, or from the files beside a shipped model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from compilers.interface import branch_features, loop_features
from compilers.native import digest
from warehouse.tables import Tables

_SITE = ["program", "site"]
_FORK = [*_SITE, "scope", "action"]


@dataclass(frozen=True)
class TrainingTables:
    """`programs` says whose loops (`forked`) and whose branches (`counted`) are learned from."""

    programs: pl.LazyFrame
    loops: pl.LazyFrame
    forks: pl.LazyFrame
    branches: pl.LazyFrame
    # One row, with the names of the loops' features and of the branches'.
    feature_names: pl.LazyFrame

    def names(self, kind: str) -> list[str]:
        return list(self.feature_names.collect()[kind][0])

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        tables: Mapping[str, pl.LazyFrame] = vars(self)
        for name, rows in tables.items():
            order = [column for column in _FORK if column in rows.collect_schema()]
            rows = rows.sort(order) if order else rows
            rows.collect().write_parquet(folder / f"{name}.parquet", compression="zstd", compression_level=19)


def from_warehouse(
    tables: Tables, compiler: str, forked: Sequence[str], counted: Sequence[str], tested: Sequence[str]
) -> TrainingTables:
    """`tested` has the groups of the test sets, whose branches would leak them."""
    seconds = tables.scan("baselines", forked).filter(workload="train").select("program", program_seconds="seconds")
    programs = tables.scan("programs", sorted({*forked, *counted})).select(
        "program",
        "role",
        "group",
        forked=pl.col("program").is_in(forked),
        counted=pl.col("program").is_in(counted) & ~pl.col("group").is_in(tested),
    )
    sites = tables.scan("sites", forked).select(*_SITE, "actions", hot=pl.col("skipped").is_null())
    sizes = tables.scan("forks", forked).select(*_FORK, "code_bytes")
    names = {"loop": [list(loop_features(compiler))], "branch": [list(branch_features(compiler))]}
    return TrainingTables(
        programs.join(seconds, on="program", how="left", maintain_order="left"),
        tables.scan("features", forked).select(*_SITE, "measured", "features").join(sites, on=_SITE),
        tables.scan("filtered_observations", forked).filter(pl.col("dropped").is_null()).join(sizes, on=_FORK),
        tables.scan("branches", counted),
        pl.LazyFrame(names, schema=dict.fromkeys(names, pl.List(pl.String))),
    )


def from_folder(folder: Path) -> TrainingTables:
    return TrainingTables(*(pl.scan_parquet(path, glob=False) for path in _files(folder)))


def hash_of(folder: Path) -> str:
    return digest(*_files(folder))


def _files(folder: Path) -> list[Path]:
    return [folder / f"{name}.parquet" for name in TrainingTables.__dataclass_fields__]
