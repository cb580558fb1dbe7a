"""One run of the chain at a time in a home, since each reports on the models that are current when it ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from dagster import ConfigurableResource, InitResourceContext
from filelock import FileLock, Timeout

from reports import progress
from warehouse import locations
from warehouse.store import open_store


class ChainLock(ConfigurableResource["ChainLock"]):
    """Lets only one run at a time train and promote models. A run that needs it holds it from start to end."""

    @contextmanager
    def yield_for_execution(self, context: InitResourceContext) -> Iterator[Self]:
        lock = FileLock(open_store(locations.home()).home / "locks" / "_chain.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            progress.say("warning: another run is using this FORKWISE_HOME. Waiting for it to end.")
            lock.acquire()
        try:
            yield self
        finally:
            lock.release()
