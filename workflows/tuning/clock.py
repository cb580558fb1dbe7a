"""Keeps the budget, and turns Ctrl-C into the end of the phase in hand."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from timing import process

# For storing the results, drawing the report, and for Dagster to end the run.
_CLOSING_SECONDS = 3.0
_UNLIMITED = 1e9


class Clock:
    """Its times are seconds since the command began. A budget of 0 sets no limit."""

    def __init__(self, budget: float, started: float | None = None) -> None:
        self.budget, self.end = budget, budget - _CLOSING_SECONDS if budget else _UNLIMITED
        self.stopping, self._interrupts = False, 0
        self._start = time.monotonic() - (time.time() - started if started else 0)

    @property
    def now(self) -> float:
        return time.monotonic() - self._start

    @property
    def was_interrupted(self) -> bool:
        return self._interrupts > 0

    @contextmanager
    def paused(self) -> Iterator[None]:
        before = time.monotonic()
        yield
        self._start += time.monotonic() - before

    @contextmanager
    def phase(self, end: float, grace: float = 0) -> Iterator[None]:
        """The block is left, and its child processes are ended, at that time or on an interrupt."""
        with process.until(self._start + min(end, self.end) + grace):
            if self.stopping:
                process.stop_now()
            yield

    def insist(self, end: float, work: Callable[[], object]) -> None:
        """A phase that only the second interrupt ends. The first makes it begin again."""
        for _ in range(2):
            self.stopping = self._interrupts > 1
            with self.phase(end):
                work()
                return

    @contextmanager
    def listening(self) -> Iterator[None]:
        def stop(*_: object) -> None:
            self.stopping, self._interrupts = True, self._interrupts + 1
            process.stop_now()

        is_main = threading.current_thread() is threading.main_thread()
        before = {kind: signal.signal(kind, stop) for kind in (signal.SIGINT, signal.SIGTERM) if is_main}
        try:
            yield
        finally:
            for kind, handler in before.items():
                signal.signal(kind, handler)
