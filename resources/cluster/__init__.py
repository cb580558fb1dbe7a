import os
from collections.abc import Callable

from dagster import ConfigurableResource
from pydantic import Field

from timing.cores import CORES

_VARIABLE = "FORKWISE_SCHEDULER"


class Cluster(ConfigurableResource["Cluster"]):
    """Runs tasks on the workers of a Dask scheduler. Without a scheduler, all work is done on this machine."""

    scheduler: str | None = Field(
        default=None, description=f"The address of a Dask scheduler. By default {_VARIABLE}, or none."
    )

    @property
    def address(self) -> str:
        return os.environ.get(_VARIABLE, "") if self.scheduler is None else self.scheduler

    def workers(self) -> list[int]:
        """The threads of each."""
        from resources.cluster.dispatch import connected

        return connected(self.address).threads()

    @property
    def slots(self) -> int:
        """How many tasks are worth starting at once."""
        return max(len(CORES), sum(self.workers())) if self.address else len(CORES)

    def call(self, function: Callable[[bytes], bytes], task: bytes, subject: str, affinity: object) -> bytes:
        """Calls one of Forkwise's functions on a worker, which is if possible the last one with this `affinity`.

        `subject` names the task in errors.
        """
        from resources.cluster.dispatch import connected

        return connected(self.address).call(function, task, subject, affinity)
