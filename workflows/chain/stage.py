"""The declaration of a stage that makes one table for each program."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import polars as pl

from compilers.interface import Compiler
from compilers.subject import Subject

Figures = Mapping[str, int | str | pl.DataFrame]


@dataclass(frozen=True)
class Contract:
    """What a table's rows must satisfy, beyond the columns and types that schema.sql gives it.

    No two rows have the same `key`, only the `optional` columns may be null, and each of the `rules` holds in each row.
    """

    key: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    rules: Mapping[str, pl.Expr] = field(default_factory=dict)


@dataclass(frozen=True)
class Stage:
    """Its Dagster asset, its Pandera check, its place in an audit and a night, and its dispatch follow from this."""

    table: str
    asset: str
    group: str
    description: str
    contract: Contract
    make: Callable[[Subject[Compiler]], pl.DataFrame]
    # A partition's key, which is its data version, hashes the keys of the tables that it `needs`, and its `inputs`.
    needs: tuple[str, ...]
    inputs: Callable[[Subject[Compiler]], object]
    # The part of the inputs that is Forkwise's own code, which is the asset's code version.
    code: Callable[[], object] = lambda: None
    # What the UI shows of one program's rows.
    figures: Callable[[pl.DataFrame], Figures] = lambda _: {}
    # A JIT has no branch model, so its counted programs are forked.
    applies: Callable[[Subject[Compiler]], bool] = lambda s: s.program.role != "counted" or s.compiler.is_jit
    # Whether a worker of the cluster makes it. The worker can read the program's baselines and sites.
    is_remote: Callable[[Compiler], bool] = lambda _: False
    # Other assets that it reads, but whose keys reach it through `inputs` or the program's files.
    after: tuple[str, ...] = ("programs",)


def counts(rows: pl.DataFrame, by: str, null: str = "") -> pl.DataFrame:
    return rows.group_by(pl.col(by).fill_null(null)).len("count").sort("count", by, descending=True)
