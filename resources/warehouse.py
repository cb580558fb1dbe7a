from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from dagster import ConfigurableResource, InitResourceContext

from resources import locations
from warehouse.files import WarehouseError
from warehouse.store import Store, open_store


class Warehouse(ConfigurableResource["Warehouse"]):
    """The tables, the artefacts and the DuckDB file. `folder` defaults to FORKWISE_HOME."""

    folder: str | None = None

    def open(self) -> Store:
        return open_store(Path(self.folder) if self.folder else locations.home())

    @contextmanager
    def yield_for_execution(self, context: InitResourceContext) -> Iterator[Self]:
        with (store := self.open()).in_use():
            try:
                yield self
            finally:
                # Not after each stage, because it looks at every program. If it fails, the next query says why.
                with suppress(WarehouseError, OSError):
                    store.database.publish()
