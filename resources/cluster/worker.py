"""What a Dask worker does with a task. It builds in a home of its own, and leases its machine's cores like any run."""

import pickle
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, TypeVar

import polars as pl
from distributed import get_worker

from compilers.errors import ToolchainError
from resources import locations
from resources.cleaning import WORKER_HOME
from resources.cluster import Cluster
from resources.graal import GraalVm
from resources.lab import Lab
from resources.llvm import Llvm
from resources.programs import Program
from resources.timer import NativeTimer
from resources.warehouse import Warehouse
from timing import environment
from timing.machine import machine
from warehouse.files import code_of
from warehouse.store import open_store

Kept = TypeVar("Kept")
_MOST_KEPT = 32


@dataclass(frozen=True)
class Task:
    """`rows` has the key and the contents of the program's partition of some tables."""

    likeness: tuple[str, str]
    timer: Mapping[str, Any]
    program: Program
    sources: bytes
    rows: Mapping[str, tuple[str, pl.DataFrame]]
    work: Callable[[Lab, Program], Any]
    environment: Mapping[str, str]


@dataclass(frozen=True)
class Answer:
    worker: str
    result: Any = None
    timings: Mapping[str, bytes] = field(default_factory=dict)
    error: Exception | None = None


def code_key() -> str:
    return code_of("resources", "compilers", "timing", "learning", "warehouse")


def likeness(lab: Lab, program: Program) -> tuple[str, str]:
    """What a worker must share with the machine that asks, since timings of different ones never form a ratio."""
    return machine(), (lab.graal if program.compiler == "graal" else lab.llvm).toolchain.identity


def answer(data: bytes) -> bytes:
    address = get_worker().address
    try:
        with open_store(locations.home()).in_use():
            return pickle.dumps(_answer(pickle.loads(data), address))
    except Exception as error:
        return pickle.dumps(Answer(address, error=error))


def _answer(task: Task, address: str) -> Answer:
    # Not the home itself, whose locks a run on this machine may hold while it waits for us.
    warehouse, timer = Warehouse(folder=str(locations.home() / WORKER_HOME)), NativeTimer(**task.timer)
    lab = Lab(llvm=Llvm(), graal=GraalVm(), timer=timer, warehouse=warehouse, cluster=Cluster(scheduler=""))
    store, program = lab.store, task.program
    for own, wanted in zip(likeness(lab, program), task.likeness, strict=True):
        if own != wanted:
            raise ToolchainError(
                f"the worker {address} has {own}, and this machine {wanted}. Their timings cannot be mixed."
                " Use workers of one kind, and start the run on such a machine."
            )
    environment.adopt(task.environment)
    store.artefacts.unpack("sources", program.key, task.sources)
    with lab.holding(program) if task.rows else nullcontext():
        for table, (key, rows) in task.rows.items():
            store.tables.replace(table, program.name, key, rows)
        try:
            result = task.work(lab, program)
        finally:
            store.require_space()
    named = result["artefact"] if isinstance(result, pl.DataFrame) and "artefact" in result.columns else ()
    return Answer(address, result, {key: store.artefacts.packed("timings", key) for key in named})


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    cleanup: ExitStack = field(default_factory=ExitStack)
    value: Any = None


_slots: OrderedDict[object, _Slot] = OrderedDict()
_slots_lock = threading.Lock()


@contextmanager
def kept(key: object, make: Callable[[ExitStack], Kept]) -> Iterator[Kept]:
    """Something that is dear to make, for one task at a time. Later tasks with the key find it, for a while."""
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
