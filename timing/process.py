"""Runs child processes that can be timed, timed out and cancelled."""

import itertools
import math
import os
import resource
import select
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

import psutil

from timing.cores import CORES
from timing.turns import TURN_MILLISECONDS, Turns

_MAX_FILE_BYTES = 4 << 30
_KEPT_OUTPUT_BYTES = 1 << 16
_CANCEL_POLL_MILLISECONDS = 200
_cancelled = threading.Event()
_deadline = math.inf

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Finished:
    """`status` is negative for a signal. `output` is the end of standard error, and of standard output if not saved."""

    status: int
    timed_out: bool
    cpu_seconds: float
    wall_seconds: float
    output: str
    out_of_memory: bool = False
    system_seconds: float = 0.0
    page_faults: int = 0
    # At least that of this process, from which the child was copied.
    peak_bytes: int = 0

    @property
    def ok(self) -> bool:
        return self.status == 0

    def ending(self) -> str:
        if self.out_of_memory:
            return "took more memory than it was allowed and was stopped"
        if self.timed_out:
            return f"was still running after {self.wall_seconds:.0f} s and was stopped"
        if self.status < 0:
            return f"crashed with signal {-self.status} ({signal.strsignal(-self.status)})"
        return f"exited with status {self.status}"

    def excerpt(self, lines: int = 6) -> str:
        """The first errors, or else the last lines, indented to follow a message."""
        every = self.output.strip().splitlines()
        chosen = [line for line in every if "error" in line.lower()][:lines] or every[-lines:]
        return "".join(f"\n    {line[:300]}" for line in chosen)


@dataclass(frozen=True)
class Limits:
    seconds: float = 1800
    memory: int | None = None


def run(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = 1800,
    stdin: Path | None = None,
    stdout: Path | None = None,
    memory: int | None = None,
    turns: Turns | None = None,
) -> Finished:
    """Run a command with `env` added to the environment, and end all that it left running.

    `memory` is how many bytes it and its children may hold together. With `turns`, only its own count as its time.
    """
    check_stopped()
    with ExitStack() as files:
        log = files.enter_context(tempfile.TemporaryFile())
        started = time.perf_counter()
        try:
            child = subprocess.Popen(
                command,
                cwd=cwd,
                env={**os.environ, **(env or {})},
                stdin=files.enter_context(stdin.open("rb")) if stdin else subprocess.DEVNULL,
                stdout=files.enter_context(stdout.open("wb")) if stdout else log,
                stderr=log,
                # If we are killed, the kernel ends a stopped group of our own session, but not one of another.
                start_new_session=not turns,
                process_group=0 if turns else None,
            )
        except OSError as error:
            return Finished(127, False, 0.0, 0.0, f"error: cannot start {command[0]}: {error}")
        try:
            _limit(child.pid, timeout)
            stopped_for, wall = _wait(child.pid, time.perf_counter() - started, Limits(timeout, memory), turns)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
        log.seek(max(0, log.seek(0, os.SEEK_END) - _KEPT_OUTPUT_BYTES))
        text = log.read().decode(errors="replace")
    costs = usage.ru_stime, usage.ru_minflt + usage.ru_majflt, usage.ru_maxrss << 10
    seconds = usage.ru_utime + usage.ru_stime
    return Finished(child.returncode, stopped_for == "time", seconds, wall, text, stopped_for == "memory", *costs)


@contextmanager
def until(deadline: float) -> Iterator[None]:
    """Leave the block, and end the children of all threads, when `time.monotonic()` passes the deadline."""
    global _deadline
    _deadline = deadline
    try:
        with suppress(CancelledError):
            yield
    finally:
        _deadline = math.inf


def stop_now() -> None:
    """Bring the deadline of `until` forward, if there is one. A signal handler may call this."""
    global _deadline
    if _deadline < math.inf:
        _deadline = 0


def check_stopped() -> None:
    """Raises CancelledError after an interrupt, or past the deadline of `until`."""
    if _cancelled.is_set() or time.monotonic() > _deadline:
        raise CancelledError


def _resident_bytes(pid: int) -> int:
    total = 0
    with suppress(psutil.Error):
        for member in (leader := psutil.Process(pid), *leader.children(recursive=True)):
            total += member.memory_info().rss
    return total


def _limit(pid: int, timeout: float) -> None:
    """If Forkwise itself is killed, a child that spins or prints for ever still comes to an end."""
    seconds = int(timeout * len(CORES)) + 5
    for kind, limit in ((resource.RLIMIT_CPU, seconds), (resource.RLIMIT_FSIZE, _MAX_FILE_BYTES)):
        with suppress(OSError, ValueError):
            resource.prlimit(pid, kind, (limit, limit))


def _wait(
    pid: int, spent: float, limits: Limits, turns: Turns | None
) -> tuple[Literal["time", "memory"] | None, float]:
    """What the process must be stopped for, unless it exits, and the seconds that it has had by then."""
    descriptor, pause = os.pidfd_open(pid), TURN_MILLISECONDS if turns else _CANCEL_POLL_MILLISECONDS
    try:
        poller = select.poll()
        poller.register(descriptor, select.POLLIN)
        started, waited = time.perf_counter() - spent, 0.0
        for count in itertools.count(1):
            asked = time.perf_counter()
            with turns.taken(pid) if turns else nullcontext():
                waited += time.perf_counter() - asked
                has_ended = poller.poll(min(max(limits.seconds - spent, 0) * 1000, pause))
                spent = time.perf_counter() - started - waited
            if has_ended or spent >= limits.seconds:
                break
            check_stopped()
            is_due = count * pause % _CANCEL_POLL_MILLISECONDS == 0
            if limits.memory and is_due and _resident_bytes(pid) > limits.memory:
                return "memory", spent
        return None if has_ended else "time", spent
    finally:
        os.close(descriptor)


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item], count: int = len(CORES)) -> list[Result]:
    """Map on threads, by default one a core. An interrupt ends the child processes of all threads."""

    def unless_cancelled(item: Item) -> Result:
        if _cancelled.is_set():
            raise CancelledError
        return work(item)

    with threads(count) as pool:
        return list(pool.map(unless_cancelled, items))


@contextmanager
def threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """A pool whose child processes are ended by an interrupt."""
    pool = ThreadPoolExecutor(count)
    interrupted = False
    try:
        yield pool
    except BaseException as error:
        interrupted = not isinstance(error, Exception)
        if interrupted:
            _cancelled.set()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        if interrupted:
            _cancelled.clear()
