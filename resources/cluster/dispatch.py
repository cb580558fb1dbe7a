"""Sends tasks to the workers. Only this side writes the warehouse, so a task that Dask repeats still counts once."""

import atexit
import functools
import logging
import pickle
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any, TypeVar

import cloudpickle
from distributed import Client, Future, KilledWorker

from compilers.errors import ToolchainError
from corpus.errors import ProgramError
from resources.cluster.worker import Answer, Task, code_key, likeness
from resources.lab import Lab
from resources.programs import Program
from resources.steps.sources import source_tree
from timing import environment, process

Result = TypeVar("Result")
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
        self._packed = functools.lru_cache(maxsize=32)(lambda artefacts, key: artefacts.packed("sources", key))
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

    def run(
        self, lab: Lab, program: Program, work: Callable[[Lab, Program], Result], tables: Sequence[str], lane: object
    ) -> Result:
        store, lane = lab.store, (program.key, lane)
        source_tree(lab, program)
        rows = {
            table: (key, lab.read(table, program)) for table in tables if (key := store.tables.key(table, program.name))
        }
        sources = self._packed(store.artefacts, program.key)
        task = Task(likeness(lab, program), lab.timer.model_dump(), program, sources, rows, work, environment.shared())
        # That worker has the program's builds. Dask takes another if it is gone, or busy while others are idle.
        preferred = self._last_worker.get(lane)
        future = self._client.submit(
            _entrance(),
            code_key(),
            cloudpickle.dumps(task),
            pure=False,
            workers=preferred and [preferred],
            allow_other_workers=bool(preferred),
        )
        try:
            answer: Answer = pickle.loads(self._wait(future, program))
        finally:
            future.release()
        self._last_worker[lane] = answer.worker
        for key, data in answer.timings.items():
            store.artefacts.unpack("timings", key, data)
        if answer.error:
            raise answer.error
        result: Result = answer.result
        return result

    def _wait(self, future: Future[bytes], program: Program) -> Any:
        while True:
            process.check_stopped()
            try:
                # A time-out here would also cover the transfer of a large answer.
                if future.done():
                    return future.result()
            except KilledWorker as error:
                raise ProgramError(
                    f"{program.manifest.path}: each worker that took it died. See whether they ran out of memory."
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


def _entrance() -> Callable[[str, bytes], bytes]:
    """A local function travels by value, so the scheduler imports nothing, and a worker finds a wheel's packages."""

    def forkwise(code: str, task: bytes) -> bytes:
        from importlib import import_module

        import_module("forkwise")
        worker = import_module("resources.cluster.worker")
        if worker.code_key() != code:
            raise ImportError("it has another version")
        return bytes(worker.answer(task))

    return forkwise
