"""Takes programs through the measuring stages one at a time, so that a budget leaves whole programs."""

import time
from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field

from compilers.interface import Compiler
from corpus.errors import ProgramError
from reports import progress
from timing import process
from workflows.chain.running import is_current, record_failure, run_stages
from workflows.chain.stages import MEASURING, PROGRAMS
from workflows.subjects import Subjects

_NO_LIMIT = 1e9


@dataclass
class Measuring:
    """Those that are `waiting` keep the builds and runs that they finished, and go on from there."""

    measured: list[str] = field(default_factory=list)
    current: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)


def measure(subjects: Subjects, compiler: Compiler, names: Sequence[str], seconds: float) -> Measuring:
    """What is new or stale, of all the compiler's programs if none is named. With 0 seconds there is no limit."""
    known, store, found = subjects.catalogue, subjects.store, Measuring()
    if unknown := [name for name in names if name not in known.entries]:
        raise ProgramError(f"the corpus has no program called {unknown[0]!r}.")
    # Installing it is not part of the budget.
    _ = compiler.toolchain
    # What failed before may well fail again, so it must not take the time of the others.
    order = sorted(names or known.of(compiler.name), key=lambda name: bool(store.tables.key("failures", name)))

    def bring_up(name: str) -> None:
        subject = None
        try:
            subject = subjects.named(name)
            was_current = all(is_current(stage, subject) for stage in MEASURING if stage.applies(subject))
            for stage in MEASURING:
                if not was_current:
                    process.check_stopped()
                run_stages([stage], subject)
            (found.current if was_current else found.measured).append(name)
        except CancelledError:
            found.waiting.append(name)
        except (ProgramError, OSError) as error:
            if not subject:
                record_failure(store, name, PROGRAMS.table, error)
            found.failed[name] = str(error)
        advance()

    with progress.stage("measuring", len(order)) as advance, process.until(time.monotonic() + (seconds or _NO_LIMIT)):
        process.in_parallel(bring_up, order, subjects.workers.slots)
    return found
