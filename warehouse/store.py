"""Opens all that is stored under one home folder."""

import fcntl
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock

from warehouse.artefacts import Artefacts
from warehouse.database import Database
from warehouse.files import WarehouseError, replacing
from warehouse.tables import Tables

FORMAT = 1
# Its name also keeps the home out of the copy of a program that it happens to lie in.
_FORMAT_FILE = ".forkwise-home"
_LEAST_FREE_BYTES = 20_000_000


@dataclass(frozen=True)
class Store:
    home: Path
    tables: Tables
    artefacts: Artefacts
    database: Database

    def in_use(self) -> AbstractContextManager[None]:
        """Any number of runs may hold it. They wait for whoever holds `unused`."""
        return self._locked(fcntl.LOCK_SH)

    def unused(self) -> AbstractContextManager[None]:
        return self._locked(fcntl.LOCK_EX | fcntl.LOCK_NB)

    def holding(self, program: str) -> BaseFileLock:
        """Keeps another run from moving the program's partitions between the making of a key and of its rows."""
        return FileLock(self.home / "locks" / f"{program}.lock", is_singleton=True)

    def require_space(self) -> None:
        """Whatever fails on a full disk is not to blame for it."""
        for folder in (self.home, tempfile.gettempdir()):
            if (free := shutil.disk_usage(folder).free) < _LEAST_FREE_BYTES:
                raise WarehouseError(
                    f"the disk of {folder} is full: it has {free / 1e6:.1f} MB left. What was finished is stored."
                    " Free some space, for example with `forkwise clean`, and run it again."
                )

    @contextmanager
    def _locked(self, how: int) -> Iterator[None]:
        with (self.home / _FORMAT_FILE).open() as marker:
            try:
                fcntl.flock(marker, how)
            except BlockingIOError as error:
                raise WarehouseError(f"a run is using {self.home}. Try again when it has ended.") from error
            yield


def open_store(home: Path) -> Store:
    if "\\" in str(home):
        raise WarehouseError(f"cannot use {home} as FORKWISE_HOME: DuckDB reads its backslash as a slash. Rename it.")
    marker = home / _FORMAT_FILE
    try:
        if not marker.exists():
            with replacing(marker) as draft:
                draft.write_text(f"{FORMAT}\n")
        found = marker.read_text().strip()
        (home / "warehouse").mkdir(exist_ok=True)
    except OSError as error:
        raise WarehouseError(f"cannot use {home} as FORKWISE_HOME: {error}. Choose a folder you can write.") from error
    if found != str(FORMAT):
        raise WarehouseError(f"{home} has format {found!r}, and this Forkwise reads format {FORMAT}. Upgrade Forkwise.")
    tables = Tables(home / "warehouse" / "tables")
    return Store(home, tables, Artefacts(home / "artefacts"), Database(home / "warehouse", tables))
