"""Spreads work over a Dask cluster. One task holds all sides of a comparison, so one worker times them all."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from dagster import ConfigurableResource
from pydantic import Field

from corpus.inventory import Inventory
from resources.job_names import SCHEDULER_VARIABLE
from resources.programs import Program
from timing.cores import CORES

if TYPE_CHECKING:
    from resources.lab import Lab

Result = TypeVar("Result")
_uses_files_in_place: dict[str, bool] = {}


class Cluster(ConfigurableResource["Cluster"]):
    """A Dask scheduler, whose workers share no files with this machine. Without one, all work is done here."""

    scheduler: str | None = Field(default=None, description=f"Its address. By default, {SCHEDULER_VARIABLE}.")

    @property
    def address(self) -> str:
        return os.environ.get(SCHEDULER_VARIABLE, "") if self.scheduler is None else self.scheduler

    def workers(self) -> list[int]:
        """The threads of each."""
        from resources.cluster.dispatch import connected

        return connected(self.address).threads()

    @property
    def slots(self) -> int:
        """How many tasks are worth starting at once."""
        return max(len(CORES), sum(self.workers())) if self.address else len(CORES)

    def takes(self, program: Program) -> bool:
        """A compile database or an absolute path names files that only this machine has."""
        if self.address and program.key not in _uses_files_in_place:
            _uses_files_in_place[program.key] = bool(Inventory(program.manifest).in_place)
        return bool(self.address) and not _uses_files_in_place[program.key]

    def run(
        self,
        lab: "Lab",
        program: Program,
        work: Callable[["Lab", Program], Result],
        tables: Sequence[str] = (),
        lane: object = None,
    ) -> Result:
        """The worker gets the program's files and its part of these tables. Tasks of one `lane` prefer one worker.

        If the result is a frame with the column `artefact`, those timings come back with it.
        """
        if not self.takes(program):
            return work(lab, program)
        from resources.cluster.dispatch import connected

        return connected(self.address).run(lab, program, work, tables, lane)
