"""Takes programs through the measuring stages one at a time, so that a budget leaves whole programs."""

import time
from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field

from corpus.errors import ProgramError
from learning.filtering import Thresholds
from resources import progress
from resources.backends import GRAAL, Backend
from resources.lab import Lab
from resources.programs import catalogue
from resources.steps import branches, jvm, observations, sources, stages
from timing import process

STEPS = (
    *(sources.PROGRAMS, stages.BASELINES, branches.BRANCHES, stages.SITES, stages.FORKS, stages.MEASUREMENTS),
    *(jvm.COMPILATIONS, stages.RAW_OBSERVATIONS, observations.filtering(Thresholds()), observations.FEATURES),
)
_NO_LIMIT = 1e9


@dataclass
class Measuring:
    """Those that are `waiting` keep the builds and runs that they finished, and go on from there."""

    measured: list[str] = field(default_factory=list)
    current: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)


def measure(lab: Lab, backend: Backend, names: Sequence[str], seconds: float) -> Measuring:
    """What is new or stale, of all the compiler's programs if none is named. With 0 seconds there is no limit."""
    known, store, found = catalogue(), lab.store, Measuring()
    if unknown := [name for name in names if name not in known.entries]:
        raise ProgramError(f"the corpus has no program called {unknown[0]!r}.")
    # Installing it is not part of the budget.
    _ = (lab.graal if backend is GRAAL else lab.llvm).toolchain
    # What failed before may well fail again, so it must not take the time of the others.
    order = sorted(names or known.of(backend.name), key=lambda name: bool(store.tables.key("failures", name)))

    def bring_up(name: str) -> None:
        step = STEPS[0]
        try:
            program = known.load(name, store.artefacts)
            steps = [step for step in STEPS if step.applies_to(program)]
            is_current = all(lab.is_done(step, program) for step in steps)
            for step in steps:
                if not is_current:
                    process.check_stopped()
                lab.refresh(step, program)
            (found.current if is_current else found.measured).append(name)
        except CancelledError:
            found.waiting.append(name)
        except (ProgramError, OSError) as error:
            store.require_space()
            lab.record_failure(name, step.table, str(error))
            found.failed[name] = str(error)
        advance()

    with progress.stage("measuring", len(order)) as advance, process.until(time.monotonic() + (seconds or _NO_LIMIT)):
        process.in_parallel(bring_up, order, lab.cluster.slots)
    store.database.publish()
    return found
