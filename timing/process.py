"""Runs child processes that can be timed, timed out and cancelled."""

import itertools
import math
import os
import re
import resource
import signal
import subprocess
import sys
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

from timing import environment, supervisor
from timing.cores import CORES
from timing.turns import TURN_MILLISECONDS, Turns

_MAX_FILE_BYTES = 4 << 30
_KEPT_OUTPUT_BYTES = 1 << 24
_POLL_MILLISECONDS, _WATCHING_MILLISECONDS = 100, 4
# Children that still compute when their parent has ended get this long. After that they are taken for daemons.
_LINGERING_SECONDS = 2
_ENDING_SECONDS = 10
# What compilers, linkers and scripts print when they fail. An option such as -Werror is none of these.
_ERROR = re.compile(
    r"(^|\s)error( \w+)?:|undefined reference|multiple definition|\bld(\.\w+)?: (?!warning)|command not found", re.I
)
_BUILD_TOOL = re.compile(r"g?make(\[\d+\])?: (Leaving|Entering|\*\*\* (\[|Waiting))")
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
    # At least that of the process from which the child was copied.
    peak_bytes: int = 0
    # Whether a watched run had several threads or processes at work at once.
    is_parallel: bool = False
    # Whether a watched run had a network socket. Two such runs at once could reach each other's servers.
    has_sockets: bool = False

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
        own = [line for line in every if not _BUILD_TOOL.match(line)] or every
        chosen = list(filter(_ERROR.search, own))[:lines] or own[-lines:]
        return "".join(f"\n    {line if len(line) < 400 else f'{line[:100]} ... {line[-300:]}'}" for line in chosen)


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
    supervised: bool = False,
    watched: bool = False,
) -> Finished:
    """Run a command with `env` added to the environment, and end all that it left running in its process group.

    `memory` is how many bytes it and its children may hold together. With `turns`, only its own count as its time.
    If it is `supervised`, children that it does not wait for count too, and none outlives it, wherever it went.
    """
    check_stopped()
    with ExitStack() as files:
        log = files.enter_context(tempfile.TemporaryFile())
        report = files.enter_context(tempfile.TemporaryFile()) if supervised else None
        if report:
            about = map(str, (os.getpid(), report.fileno(), min(_LINGERING_SECONDS, timeout / 2)))
            command = [sys.executable, "-I", "-S", supervisor.__file__, *about, *command]
        started = time.perf_counter()
        try:
            child = subprocess.Popen(
                command,
                cwd=cwd,
                env={**environment.inherited(), **(env or {})},
                stdin=files.enter_context(stdin.open("rb")) if stdin else subprocess.DEVNULL,
                stdout=files.enter_context(stdout.open("wb")) if stdout else log,
                stderr=log,
                pass_fds=[report.fileno()] if report else (),
                # If we are killed, the kernel ends a stopped group of our own session, but not one of another.
                start_new_session=not turns,
                process_group=0 if turns else None,
            )
        except OSError as error:
            return Finished(supervisor.CANNOT_START, False, 0.0, 0.0, f"error: cannot start {command[0]}: {error}")
        watch = _Watch(child.pid, watched)
        try:
            _limit(child.pid, timeout)
            stopped_for, wall = watch.wait(time.perf_counter() - started, Limits(timeout, memory), turns)
        finally:
            watch.end(supervised)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = status = os.waitstatus_to_exitcode(status)
        log.seek(max(0, log.seek(0, os.SEEK_END) - _KEPT_OUTPUT_BYTES))
        text = log.read().decode(errors="replace")
        costs = [usage.ru_utime, usage.ru_stime, usage.ru_minflt + usage.ru_majflt, usage.ru_maxrss]
        if report and (reported := os.pread(report.fileno(), 1024, 0).split()):
            status, costs = int(reported[0]), list(map(float, reported[2:]))
            wall = wall if stopped_for else min(wall, float(reported[1]))
    user, system, faults, peak = costs
    return Finished(
        -signal.SIGKILL if stopped_for else status,
        stopped_for == "time",
        user + system,
        wall,
        text,
        out_of_memory=stopped_for == "memory",
        system_seconds=system,
        page_faults=int(faults),
        peak_bytes=int(peak) << 10,
        is_parallel=watch.is_parallel,
        has_sockets=watch.has_sockets,
    )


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


def _limit(pid: int, timeout: float) -> None:
    """If Forkwise itself is killed, a child that spins or prints for ever still comes to an end."""
    seconds = int(timeout * (os.cpu_count() or 1)) + 5
    for kind, limit in ((resource.RLIMIT_CPU, seconds), (resource.RLIMIT_FSIZE, _MAX_FILE_BYTES)):
        with suppress(OSError, ValueError):
            resource.prlimit(pid, kind, (limit, limit))


class _Watch:
    """Follows a child without reaping it, so that its number stays its own."""

    def __init__(self, pid: int, counts_threads: bool) -> None:
        self._pid, self._counts_threads = pid, counts_threads
        self._working: list[int] = []
        self.has_sockets = False
        self._ended = threading.Event()
        threading.Thread(target=self._await_end, daemon=True).start()

    @property
    def is_parallel(self) -> bool:
        # A parent and its new child are both ready to run for a moment.
        return sum(count > 1 for count in self._working) > max(1, len(self._working) // 10)

    def wait(self, spent: float, limits: Limits, turns: Turns | None) -> tuple[Literal["time", "memory"] | None, float]:
        """What the process must be stopped for, unless it exits, and the seconds that it has had by then."""
        pause = TURN_MILLISECONDS if turns else _WATCHING_MILLISECONDS if self._counts_threads else _POLL_MILLISECONDS
        started, waited = time.perf_counter() - spent, 0.0
        for count in itertools.count(1):
            asked = time.perf_counter()
            with turns.taken(self._pid) if turns else nullcontext():
                waited += time.perf_counter() - asked
                has_ended = self._ended.wait(min(max(limits.seconds - spent, 0), pause / 1000))
                spent = time.perf_counter() - started - waited
            if has_ended or spent >= limits.seconds:
                break
            check_stopped()
            if self._counts_threads:
                self._working.append(self._working_threads())
                # Looking is dear, and a server stays for most of a run.
                self.has_sockets = self.has_sockets or (count.bit_count() <= 2 and self._finds_a_socket())
            if limits.memory and count * pause % _POLL_MILLISECONDS == 0 and self._holds_more_than(limits.memory):
                return "memory", spent
        return None if has_ended else "time", spent

    def end(self, supervised: bool) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if supervised and not self._ended.is_set():
                os.kill(self._pid, supervisor.STOP)
                os.kill(self._pid, signal.SIGCONT)
                self._ended.wait(_ENDING_SECONDS)
            os.killpg(self._pid, signal.SIGKILL)
        self._ended.wait()

    def _await_end(self) -> None:
        with suppress(ChildProcessError):
            os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOWAIT)
        self._ended.set()

    def _descendants(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return psutil.Process(self._pid).children(recursive=True)
        return []

    def _working_threads(self) -> int:
        count = 0
        for member in self._descendants():
            with suppress(psutil.Error):
                count += sum(psutil.Process(t.id).status() == psutil.STATUS_RUNNING for t in member.threads())
        return count

    def _finds_a_socket(self) -> bool:
        for member in self._descendants():
            with suppress(psutil.Error):
                if member.net_connections("inet"):
                    return True
        return False

    def _holds_more_than(self, limit: int) -> bool:
        """Forked children share pages, which are dear to count, so that is done only if it matters."""
        members = [psutil.Process(self._pid), *self._descendants()]

        def total(size: Callable[[psutil.Process], int]) -> int:
            found = 0
            for member in members:
                with suppress(psutil.Error):
                    found += size(member)
            return found

        return total(lambda p: p.memory_info().rss) > limit and total(lambda p: p.memory_full_info().pss) > limit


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
