from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from dagster import ConfigurableResource, InitResourceContext
from pydantic import Field

from warehouse import locations
from warehouse.files import WarehouseError
from warehouse.store import Store, open_store


class Warehouse(ConfigurableResource["Warehouse"]):
    """Stores the tables and the artefacts, and publishes the DuckDB file when a run ends."""

    folder: str | None = Field(default=None, description="Where they are stored. By default FORKWISE_HOME.")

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
