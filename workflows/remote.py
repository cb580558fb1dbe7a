"""Does a program's work on a worker of the cluster, which builds in a home of its own and leases its own cores.

One task holds all sides of a comparison, so one worker times them all. Only the run that sent a task writes the
warehouse, so a task that Dask repeats still counts once.
"""

import functools
import pickle
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, TypeVar

import polars as pl

from compilers.errors import ToolchainError
from compilers.interface import Compiler
from compilers.registry import COMPILERS
from compilers.subject import Subject, source_tree, subject_of
from corpus.inventory import Inventory
from corpus.program import Program
from resources.cluster import Cluster
from resources.timer import NativeTimer
from timing import environment
from timing.machine import machine
from warehouse import locations
from warehouse.artefacts import Artefacts
from warehouse.store import open_store
from workflows.cleaning import WORKER_HOME

Result = TypeVar("Result")
Kept = TypeVar("Kept")
_MOST_KEPT = 32
_uses_files_in_place: dict[str, bool] = {}


@dataclass(frozen=True)
class _Task:
    """`rows` has the key and the contents of the program's partition of some tables."""

    likeness: tuple[str, str]
    timer: Mapping[str, Any]
    program: Program
    sources: bytes
    rows: Mapping[str, tuple[str, pl.DataFrame]]
    work: Callable[[Any], Any]
    environment: Mapping[str, str]


@dataclass(frozen=True)
class _Answer:
    result: Any = None
    timings: Mapping[str, bytes] = field(default_factory=dict)
    error: Exception | None = None


@dataclass(frozen=True)
class ClusterWorkers:
    _cluster: Cluster

    @property
    def slots(self) -> int:
        return self._cluster.slots

    def count(self) -> int:
        return len(self._cluster.workers())

    def take(self, program: Program) -> bool:
        """A compile database or an absolute path names files that only this machine has."""
        if self._cluster.address and program.key not in _uses_files_in_place:
            _uses_files_in_place[program.key] = bool(Inventory(program.manifest).in_place)
        return bool(self._cluster.address) and not _uses_files_in_place[program.key]

    def run(
        self, subject: Subject[Compiler], work: Callable[[Any], Result], tables: Sequence[str], affinity: object
    ) -> Result:
        import cloudpickle

        store, program = subject.store, subject.program
        source_tree(store, program)
        rows = {table: (key, subject.read(table)) for table in tables if (key := store.tables.key(table, program.name))}
        timer = {name: getattr(subject.timer, name) for name in NativeTimer.model_fields}
        sources = _packed_sources(store.artefacts, program.key)
        task = _Task(_likeness(subject.compiler), timer, program, sources, rows, work, environment.shared())
        where = str(program.manifest.path)
        found = pickle.loads(self._cluster.call(answer, cloudpickle.dumps(task), where, (program.key, affinity)))
        for key, data in found.timings.items():
            store.artefacts.unpack("timings", key, data)
        if found.error:
            raise found.error
        result: Result = found.result
        return result


def answer(data: bytes) -> bytes:
    """What a worker does with a task."""
    try:
        with open_store(locations.home()).in_use():
            return pickle.dumps(_answer(pickle.loads(data)))
    except Exception as error:
        return pickle.dumps(_Answer(error=error))


def _answer(task: _Task) -> _Answer:
    from distributed import get_worker

    # Not the home itself, whose locks a run on this machine may hold while it waits for us.
    store, program = open_store(locations.home() / WORKER_HOME), task.program
    compiler = COMPILERS[program.compiler]
    for own, wanted in zip(_likeness(compiler), task.likeness, strict=True):
        if own != wanted:
            raise ToolchainError(
                f"the worker {get_worker().address} has {own}, and this machine {wanted}. Their timings cannot be"
                " mixed. Use workers of one kind, and start the run on such a machine."
            )
    environment.adopt(task.environment)
    store.artefacts.unpack("sources", program.key, task.sources)
    subject = subject_of(program, compiler, store, NativeTimer(**task.timer), ClusterWorkers(Cluster(scheduler="")))
    with store.holding(program.name) if task.rows else nullcontext():
        for table, (key, rows) in task.rows.items():
            store.tables.replace(table, program.name, key, rows)
        try:
            result = task.work(subject)
        finally:
            store.require_space()
    named = result["artefact"] if isinstance(result, pl.DataFrame) and "artefact" in result.columns else ()
    return _Answer(result, {key: store.artefacts.packed("timings", key) for key in named})


def _likeness(compiler: Compiler) -> tuple[str, str]:
    """What a worker must share with the machine that asks, since timings of different ones never form a ratio."""
    return machine(), compiler.toolchain.identity


@functools.lru_cache(maxsize=_MOST_KEPT)
def _packed_sources(artefacts: Artefacts, key: str) -> bytes:
    return artefacts.packed("sources", key)


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    cleanup: ExitStack = field(default_factory=ExitStack)
    value: Any = None


_slots: OrderedDict[object, _Slot] = OrderedDict()
_slots_lock = threading.Lock()


@contextmanager
def kept(key: object, make: Callable[[ExitStack], Kept]) -> Iterator[Kept]:
    """Something that is costly to make, for one task at a time. Later tasks with the key find it, for a while."""
    with _slots_lock:
        slot = _slots[key] = _slots.pop(key, _Slot())
        oldest = _slots.popitem(last=False)[1] if len(_slots) > _MOST_KEPT else _Slot()
    with oldest.lock:
        oldest.cleanup.close()
        oldest.value = None
    with slot.lock:
        if slot.value is None:
            slot.value = make(slot.cleanup)
        yield slot.value
