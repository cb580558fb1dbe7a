"""Lets warm JVMs take turns, call by call, so that all meet the same noise. Turns.java is the other end."""

import os
import random
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from timing.process import threads

Result = TypeVar("Result")
_GO, _WARM_UP, _UNSTEADY, _ENDED = b"g", b"w", b"u", b"e"
# Each makes the warm-up half as long again.
_MOST_EXTENSIONS = 5


def take_turns(
    runs: Mapping[str, Callable[[Mapping[str, str]], Result]], chance: random.Random
) -> tuple[dict[str, Result], list[str]]:
    """Gives each run's result, and the names of those that were timed before they reached a steady state.

    Each run starts a JVM with the environment that it is given. One that never asks for a turn just runs alone.
    """
    with ExitStack() as stack:
        top = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="forkwise-")))
        pipes = {name: _Pipes(top / str(index), stack) for index, name in enumerate(runs)}
        pool = stack.enter_context(threads(len(runs)))
        results, waiting = {}, []
        for name in chance.sample(list(runs), len(runs)):
            results[name] = pool.submit(runs[name], {"FORKWISE_TURNS": str(pipes[name].folder)})
            results[name].add_done_callback(pipes[name].end)
            if pipes[name].asks():
                waiting.append(name)
        # Each workload of a run has a JVM of its own, so a warm-up may also follow timed calls.
        extensions, unsteady = 0, set[str]()
        while waiting:
            late = {name for name in waiting if not pipes[name].is_steady}
            if late and extensions < _MOST_EXTENSIONS:
                answer, extensions = _WARM_UP, extensions + 1
            else:
                answer, extensions, unsteady = _GO, 0, unsteady | late
            waiting = [name for name in chance.sample(waiting, len(waiting)) if pipes[name].grant(answer)]
        return {name: result.result() for name, result in results.items()}, sorted(unsteady)


class _Pipes:
    """Both are open for reading and writing, so that nothing blocks on a JVM that has died."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder, self.is_steady = folder, False
        folder.mkdir()
        self._ask, self._go = (self._open(name, stack) for name in ("ask", "go"))

    def asks(self) -> bool:
        state = os.read(self._ask, 1)
        self.is_steady = state != _UNSTEADY
        return state != _ENDED

    def grant(self, answer: bytes) -> bool:
        """Whether it asks for another turn after this one."""
        os.write(self._go, answer)
        return self.asks()

    def end(self, _: object) -> None:
        os.write(self._ask, _ENDED)

    def _open(self, name: str, stack: ExitStack) -> int:
        os.mkfifo(self.folder / name)
        descriptor = os.open(self.folder / name, os.O_RDWR)
        stack.callback(os.close, descriptor)
        return descriptor
