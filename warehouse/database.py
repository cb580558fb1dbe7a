"""The DuckDB file: views over the current Parquet files, replaced as a whole so that readers never block a run."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb
from filelock import FileLock

from warehouse.files import WarehouseError, key_of, replacing
from warehouse.queries import require_reading
from warehouse.tables import SCHEMA, WIDENED, Tables, declared_tables

VIEWS = Path(__file__).parent / "views.sql"


class Database:
    def __init__(self, folder: Path, tables: Tables) -> None:
        self.path = folder / "warehouse.duckdb"
        self._stamp = folder / "published"
        self._tables = tables

    def publish(self) -> None:
        """Bring the file up to date with the tables. Who has the old one open goes on reading the old data."""
        try:
            self._publish()
        except duckdb.Error as error:
            raise WarehouseError(f"cannot write {self.path}: {error}. See whether the disk is full.") from error

    def _publish(self) -> None:
        # Without the lock, so that a home that cannot be written can still be read.
        if self._is_published(self._files()):
            return
        with FileLock(f"{self.path}.lock"):
            if self._is_published(files := self._files()):
                return
            self._stamp.unlink(missing_ok=True)
            # DuckDB cannot write under a path with a question mark.
            with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch, replacing(self.path) as draft:
                _create(created := Path(scratch, self.path.name), files)
                shutil.copyfile(created, draft)
            self._stamp.write_text(_stamp_of(files))

    def _files(self) -> dict[str, list[Path]]:
        files = {table: self._tables.current_files(table) for table in declared_tables()}
        return files | {"observation_history": self._tables.all_files("raw_observations")}

    def _is_published(self, files: Mapping[str, Sequence[Path]]) -> bool:
        try:
            return self.path.exists() and self._stamp.read_text() == _stamp_of(files)
        except FileNotFoundError:
            return False

    def query(self, sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
        """Column names and rows. The query cannot change anything."""
        try:
            with self._connect() as database:
                require_reading(database, sql)
                # Without this, a query could make DuckDB download an extension.
                database.execute("SET autoinstall_known_extensions = false")
                result = database.execute(sql)
                return [column[0] for column in result.description], result.fetchall()
        except duckdb.Error as error:
            raise WarehouseError(f"the query failed: {error}") from error

    def _connect(self) -> duckdb.DuckDBPyConnection:
        self.publish()
        try:
            return duckdb.connect(self.path, read_only=True)
        except duckdb.IOException:
            # The file is damaged, or someone has opened it for writing. It holds no data, so a new one will do.
            self._stamp.unlink(missing_ok=True)
            self.publish()
            return duckdb.connect(self.path, read_only=True)


def _stamp_of(files: Mapping[str, Sequence[Path]]) -> str:
    return key_of(files, SCHEMA.read_text(), VIEWS.read_text())


def _create(target: Path, files: Mapping[str, Sequence[Path]]) -> None:
    with duckdb.connect(target) as database:
        database.execute(f"CREATE SCHEMA stored; USE stored; {SCHEMA.read_text()}")
        database.execute("CREATE TABLE observation_history AS FROM raw_observations")
        for table, paths in files.items():
            if paths:
                listed = ", ".join(_literal(str(path)) for path in paths)
                source = f"read_parquet([{listed}], hive_partitioning = false, union_by_name = {table in WIDENED})"
                if table in WIDENED:
                    database.execute(f"CREATE TABLE empty_{table} AS FROM {table}")
                    source = f"empty_{table} UNION ALL BY NAME FROM {source}"
                database.execute(f"DROP TABLE {table}; CREATE VIEW {table} AS FROM {source}")
        database.execute(f"USE main; {VIEWS.read_text()}")


def _literal(path: str) -> str:
    """DuckDB reads a path as a pattern."""
    escaped = "".join(f"[{character}]" if character in "*?[" else character for character in path)
    return "'" + escaped.replace("'", "''") + "'"
