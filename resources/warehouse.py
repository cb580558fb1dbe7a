from dagster import ConfigurableResource

from resources import locations
from warehouse.store import Store, open_store


class Warehouse(ConfigurableResource["Warehouse"]):
    """The tables, the artefacts and the DuckDB file under FORKWISE_HOME."""

    def open(self) -> Store:
        return open_store(locations.home())
