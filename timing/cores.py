"""Hands out processor cores, so that nothing of Forkwise's shares a core with a timing, even in another process."""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from timing.topology import topology

_POLL_SECONDS = 0.01
# Read once, because a thread that holds a lease sees only its own core.
_TOPOLOGY = topology(os.sched_getaffinity(0))
CORES = _TOPOLOGY.cores
_local_slots = threading.Semaphore(len(CORES))
_held = threading.local()

Use = Literal["every", "alike", "one"]


class Cores:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def one(self) -> Iterator[None]:
        """Pin this thread, and the processes that it starts, to a physical core that no one else holds."""
        if getattr(_held, "lease", False):
            yield
            return
        with _local_slots, ExitStack() as locks:
            # Waiting behind the gate keeps a stream of short leases from starving a wish for all cores.
            with ExitStack() as gate:
                self._lock("gate", gate, wait=True)
                while (
                    core := next((c for c in CORES if self._lock(_TOPOLOGY.names[c], locks, wait=False)), None)
                ) is None:
                    time.sleep(_POLL_SECONDS)
            with _pinned({core}):
                yield

    @contextmanager
    def all(self, use: Use = "every") -> Iterator[None]:
        """Hold every core: for a parallel build, or for a timing that must not share caches either.

        What runs meanwhile gets every processor, the cores that are alike and fastest, or one of those.
        """
        with ExitStack() as locks:
            with ExitStack() as gate:
                self._lock("gate", gate, wait=True)
                for core in CORES:
                    self._lock(_TOPOLOGY.names[core], locks, wait=True)
            used = {"every": _TOPOLOGY.processors, "alike": _TOPOLOGY.fastest, "one": _TOPOLOGY.fastest[-1:]}
            with _pinned(set(used[use])):
                yield

    def _lock(self, name: int | str, holder: ExitStack, *, wait: bool) -> bool:
        self._folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(self._folder / f"{name}.lock", os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            os.close(descriptor)
            return False
        holder.callback(os.close, descriptor)
        return True


@contextmanager
def _pinned(cores: set[int]) -> Iterator[None]:
    os.sched_setaffinity(0, cores)
    _held.lease = True
    try:
        yield
    finally:
        _held.lease = False
        os.sched_setaffinity(0, _TOPOLOGY.processors)
