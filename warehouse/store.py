"""Opens all that is stored under one home folder."""

from dataclasses import dataclass
from pathlib import Path

from warehouse.artefacts import Artefacts
from warehouse.database import Database
from warehouse.files import WarehouseError, replacing
from warehouse.tables import Tables

FORMAT = 1
# Its name also keeps the home out of the copy of a program that it happens to lie in.
_FORMAT_FILE = ".forkwise-home"


@dataclass(frozen=True)
class Store:
    home: Path
    tables: Tables
    artefacts: Artefacts
    database: Database


def open_store(home: Path) -> Store:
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
