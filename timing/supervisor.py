"""Runs one command, waits for the children that still work, ends all the others, and reports what the run cost.

process.py starts this file as a program for every workload, so it imports as little as it can. Linux hands it the
command's orphans, also those that left the session. Its arguments are its parent, a descriptor for the report, the
most seconds to wait for children, and the command.
"""

import ctypes
import os
import signal
import sys
import time

# Any other signal may be one that the command sent to its whole group.
STOP = signal.SIGRTMIN + 1
CANNOT_START = 127
_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36
_POLL_SECONDS, _IDLE_POLLS, _STOPPING_SECONDS = 0.005, 8, 2


def _descendants() -> dict[int, bytes]:
    """Each one's state, which is R or D while it works."""
    found: dict[int, tuple[bytes, int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        try:
            with open(f"/proc/{name}/stat", "rb") as file:  # noqa: PTH123
                state, parent = file.read().rpartition(b")")[2].split()[:2]
            found[int(name)] = state, int(parent)
        except (OSError, ValueError):
            continue
    family = [os.getpid()]
    for member in family:
        family += [pid for pid, (_, parent) in found.items() if parent == member]
    return {pid: found[pid][0] for pid in family[1:]}


class _Run:
    def __init__(self, command: list[str]) -> None:
        self.status: int | None = None
        self.user = self.system = 0.0
        self.faults = self.peak = 0
        self.started = self.ended = time.perf_counter()
        # Python ignores these two, and the command would inherit that.
        ignored = signal.SIGPIPE, signal.SIGXFSZ
        self._child = os.posix_spawnp(command[0], command, os.environ, setsigmask=(), setsigdef=ignored)

    def collect(self) -> bool:
        """Counts the processes that have ended, and says whether any is left."""
        while True:
            try:
                pid, status, usage = os.wait4(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if not pid:
                return True
            self.ended = time.perf_counter()
            self.status = os.waitstatus_to_exitcode(status) if pid == self._child else self.status
            self.user, self.system = self.user + usage.ru_utime, self.system + usage.ru_stime
            self.faults, self.peak = self.faults + usage.ru_minflt + usage.ru_majflt, max(self.peak, usage.ru_maxrss)

    def wait(self, lingering: float) -> None:
        awaited, is_any_left, idle = {signal.SIGCHLD, STOP}, True, 0
        while self.status is None:
            if signal.sigwait(awaited) == STOP:
                return
            is_any_left = self.collect()
        # Polls are counted, because the clock also runs while the group waits for its turn.
        for _ in range(int(lingering / _POLL_SECONDS)):
            if not is_any_left or idle >= _IDLE_POLLS:
                return
            if (received := signal.sigtimedwait(awaited, _POLL_SECONDS)) and received.si_signo == STOP:
                return
            is_any_left = self.collect()
            idle = 0 if not is_any_left or {b"R", b"D"} & set(_descendants().values()) else idle + 1

    def end_all(self) -> None:
        """A server that is left running has worked for the run, so its processor time counts."""
        ended, status = self.ended, self.status
        if "LLVM_PROFILE_FILE" in os.environ or "GCOV_PREFIX" in os.environ:
            # It writes its profile when it is asked to stop.
            _signal_all(signal.SIGTERM)
            for _ in range(int(_STOPPING_SECONDS / _POLL_SECONDS)):
                if not self.collect():
                    break
                time.sleep(_POLL_SECONDS)
        while self.collect() and _signal_all(signal.SIGKILL):
            time.sleep(0.001)
        self.ended, self.status = ended, status


def _signal_all(kind: signal.Signals) -> bool:
    reached = False
    for pid in _descendants():
        try:
            os.kill(pid, kind)
            reached = True
        except OSError:
            continue
    return reached


def main(parent: str, report: str, lingering: str, *command: str) -> int:
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    prctl = ctypes.CDLL(None).prctl
    for option, value in ((_SET_CHILD_SUBREAPER, 1), (_SET_PARENT_DEATH_SIGNAL, STOP)):
        prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))
    if os.getppid() != int(parent):
        return CANNOT_START
    os.set_inheritable(int(report), False)
    try:
        run = _Run(list(command))
    except OSError as error:
        print(f"error: cannot start {command[0]}: {error}", file=sys.stderr)
        return CANNOT_START
    run.wait(float(lingering))
    run.end_all()
    status = -signal.SIGKILL if run.status is None else run.status
    figures = status, run.ended - run.started, run.user, run.system, run.faults, run.peak
    os.write(int(report), " ".join(map(str, figures)).encode())
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
