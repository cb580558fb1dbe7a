"""Lets processes share one core in long turns, so that all meet the same noise and only one runs at a time.

A neighbour on a shared machine slows a core for seconds at a time. Runs that follow each other then differ by a tenth,
while the processor times of runs that took turns differ by about a hundredth.
"""

import os
import signal
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# Refilling the caches and the branch predictor takes a percent or two of this, on all sides alike.
TURN_MILLISECONDS = 20


class Turns:
    def __init__(self) -> None:
        self._queue: deque[threading.Event] = deque()
        self._lock = threading.Lock()

    @contextmanager
    def taken(self, group: int) -> Iterator[None]:
        """The process group runs within the block, which begins when all who asked earlier have had their turn."""
        _signal(group, signal.SIGSTOP)
        with self._lock:
            self._queue.append(own := threading.Event())
            self._queue[0].set()
        own.wait()
        try:
            _signal(group, signal.SIGCONT)
            yield
        finally:
            _signal(group, signal.SIGSTOP)
            with self._lock:
                self._queue.popleft()
                if self._queue:
                    self._queue[0].set()


def _signal(group: int, kind: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, kind)
