"""Tables as immutable Parquet files. Each partition has a pointer to its current one."""

import functools
from collections.abc import Callable, Iterable, Sequence
from io import BytesIO
from pathlib import Path
from typing import Literal

import duckdb
import polars as pl

from warehouse.files import replacing

SCHEMA = Path(__file__).parent / "schema.sql"
# The one partition of a table that is not divided by program.
WHOLE = "_all"
_POINTER = "current"
# These have gained a column at their end, which is null in older files.
WIDENED = ("inlining_runs", "inlining_results", "trials")


@functools.cache
def declared_tables() -> dict[str, pl.DataFrame]:
    """An empty frame for each table of schema.sql."""
    with duckdb.connect() as database:
        database.execute(SCHEMA.read_text())
        return {name: database.table(name).pl() for (name,) in database.execute("SHOW TABLES").fetchall()}


class Tables:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def key(self, table: str, partition: str = WHOLE) -> str | None:
        """The key of the partition's current contents."""
        try:
            key = (self._folder / table / partition / _POINTER).read_text()
        except FileNotFoundError:
            return None
        return key if self._is_whole(self._file(table, partition, key)) else None

    def restore(self, table: str, partition: str, key: str) -> bool:
        """Make the contents with this key current, if they were ever written."""
        if not self._is_whole(self._file(table, partition, key)):
            return False
        if self.key(table, partition) != key:
            with replacing(self._folder / table / partition / _POINTER) as draft:
                draft.write_text(key)
        return True

    def write(self, table: str, partition: str, key: str, rows: pl.DataFrame) -> None:
        """Add contents and make them current. Earlier ones stay on disk, and those of the same key stay as they are."""
        if not self.restore(table, partition, key):
            self.replace(table, partition, key, rows)

    def ensure(self, table: str, partition: str, key: str, make: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        """The contents with this key, which `make` gives if they were never written. They become current."""
        if not self.restore(table, partition, key):
            self.replace(table, partition, key, make())
        return self.read(table, [partition])

    def replace(self, table: str, partition: str, key: str, rows: pl.DataFrame) -> None:
        """Like `write`, but also in the place of contents with this key, as copies from another warehouse need."""
        declared = declared_tables()[table]
        if rows.is_empty():
            rows = declared
        # Through memory, so that a full disk is an OSError.
        rows.select(pl.col(name).cast(kind) for name, kind in declared.schema.items()).write_parquet(data := BytesIO())
        with replacing(self._file(table, partition, key)) as draft:
            draft.write_bytes(data.getbuffer())
        self.restore(table, partition, key)

    def clear(self, table: str, partition: str) -> None:
        (self._folder / table / partition / _POINTER).unlink(missing_ok=True)

    def read(self, table: str, partitions: Iterable[str] | None = None) -> pl.DataFrame:
        return self.scan(table, partitions).collect()

    def scan(self, table: str, partitions: Iterable[str] | None = None) -> pl.LazyFrame:
        declared = declared_tables()[table]
        if not (files := self.current_files(table, partitions)):
            return declared.lazy()
        schema = declared.schema if table in WIDENED else None
        missing: Literal["insert", "raise"] = "insert" if schema else "raise"
        return pl.scan_parquet(files, glob=False, hive_partitioning=False, schema=schema, missing_columns=missing)

    def current_files(self, table: str, partitions: Iterable[str] | None = None) -> list[Path]:
        if partitions is None:
            partitions = sorted(path.parent.name for path in (self._folder / table).glob(f"*/{_POINTER}"))
        keys = ((partition, self.key(table, partition)) for partition in partitions)
        return [self._file(table, partition, key) for partition, key in keys if key]

    def current_keys(self, partitions: Sequence[str]) -> dict[str, list[str]]:
        """For every table that has any of these partitions."""
        found = {path.name: self.current_files(path.name, partitions) for path in sorted(self._folder.glob("*"))}
        return {table: [path.stem for path in files] for table, files in found.items() if files}

    def all_files(self, table: str) -> list[Path]:
        return sorted(filter(self._is_whole, (self._folder / table).glob("*/*.parquet")))

    def _file(self, table: str, partition: str, key: str) -> Path:
        return self._folder / table / partition / f"{key}.parquet"

    @staticmethod
    def _is_whole(path: Path) -> bool:
        """A file that lost its end counts as never written, so the next run makes it again."""
        try:
            with path.open("rb") as file:
                file.seek(-4, 2)
                return file.read() == b"PAR1"
        except OSError:
            return False
