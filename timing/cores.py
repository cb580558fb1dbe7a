"""Hands out processor cores, so that nothing of Forkwise's shares a core with a timing, even in another process."""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

_POLL_SECONDS = 0.01
# Read once, because a thread that holds a lease sees only its own core.
CORES = tuple(sorted(os.sched_getaffinity(0)))
_local_slots = threading.Semaphore(len(CORES))
_held = threading.local()


class Cores:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def one(self) -> Iterator[None]:
        """Pin this thread, and the processes that it starts, to a core that no one else holds."""
        if getattr(_held, "lease", False):
            yield
            return
        with _local_slots, ExitStack() as locks:
            # Waiting behind the gate keeps a stream of short leases from starving a wish for all cores.
            with ExitStack() as gate:
                self._lock("gate", gate, wait=True)
                while (core := next((c for c in CORES if self._lock(c, locks, wait=False)), None)) is None:
                    time.sleep(_POLL_SECONDS)
            with _pinned({core}):
                yield

    @contextmanager
    def all(self, *, pin_to_one: bool = False) -> Iterator[None]:
        """Hold every core: for a parallel build, or for a timing that must not share caches either."""
        with ExitStack() as locks:
            with ExitStack() as gate:
                self._lock("gate", gate, wait=True)
                for core in CORES:
                    self._lock(core, locks, wait=True)
            with _pinned(set(CORES[-1:] if pin_to_one else CORES)):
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
        os.sched_setaffinity(0, CORES)
