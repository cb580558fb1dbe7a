"""The connection to a Dask scheduler."""

import atexit
import functools
import logging
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from distributed import Client, Future, KilledWorker

from compilers.errors import ToolchainError
from corpus.errors import ProgramError
from timing import process
from warehouse.files import code_of

_CONNECT_SECONDS = 10
# How long a cluster may be without workers, which is enough for one to be started again.
_EMPTY_SECONDS = 60
_POLL_SECONDS = 0.1
_connecting = threading.Lock()


def connected(address: str) -> "Dispatcher":
    with _connecting:
        return _dispatcher(address)


@functools.cache
def _dispatcher(address: str) -> "Dispatcher":
    return Dispatcher(address)


class Dispatcher:
    def __init__(self, address: str) -> None:
        self._address = address
        self._last_worker: dict[object, str] = {}
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", module="distributed")
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False, name="forkwise")
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise self._failure(f"cannot be reached: {error}") from error
        atexit.register(self._client.close)

    def threads(self) -> list[int]:
        """Waits for a worker if there is none."""
        deadline = time.monotonic() + _EMPTY_SECONDS
        try:
            while not (found := self._client.nthreads()):
                process.check_stopped()
                if time.monotonic() > deadline:
                    raise self._failure(f"has had no worker for {_EMPTY_SECONDS} s")
                time.sleep(_POLL_SECONDS)
        except (OSError, RuntimeError, AttributeError) as error:
            raise self._failure("went away") from error
        return list(found.values())

    def call(self, function: Callable[[bytes], bytes], task: bytes, subject: str, affinity: object) -> bytes:
        # That worker has the program's builds. Dask takes another if it is gone, or busy while others are idle.
        preferred = self._last_worker.get(affinity)
        future = self._client.submit(
            _entrance(code_key.__module__, function.__module__, function.__name__),
            code_key(),
            task,
            pure=False,
            workers=preferred and [preferred],
            allow_other_workers=bool(preferred),
        )
        try:
            self._last_worker[affinity], answer = self._wait(future, subject)
        finally:
            future.release()
        return bytes(answer)

    def _wait(self, future: Future[tuple[str, bytes]], subject: str) -> Any:
        while True:
            process.check_stopped()
            try:
                # A time-out here would also cover the transfer of a large answer.
                if future.done():
                    return future.result()
            except KilledWorker as error:
                raise ProgramError(
                    f"{subject}: each worker that took it died. See whether they ran out of memory."
                ) from error
            except ImportError as error:
                raise self._failure(f"has a worker that lacks this Forkwise: {error}") from error
            except (CancelledError, OSError) as error:
                raise self._failure("went away") from error
            self.threads()
            time.sleep(_POLL_SECONDS)

    def _failure(self, what: str) -> ToolchainError:
        return ToolchainError(
            f"the Dask scheduler at {self._address} {what}.\n  What was finished is stored."
            " Start the cluster again, or run without --scheduler and FORKWISE_SCHEDULER."
        )


def code_key() -> str:
    return code_of("workflows", "resources", "compilers", "timing", "learning", "warehouse")


def _entrance(dispatch: str, module: str, function: str) -> Callable[[str, bytes], tuple[str, bytes]]:
    """A local function travels by value, so the scheduler imports nothing of Forkwise."""

    def forkwise(code: str, task: bytes) -> tuple[str, bytes]:
        from importlib import import_module

        from distributed import get_worker

        if import_module(dispatch).code_key() != code:
            raise ImportError("it has another version")
        return get_worker().address, getattr(import_module(module), function)(task)

    return forkwise
