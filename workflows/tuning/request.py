"""What the user asked of a tuning."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from compilers.llvm import options
from corpus.errors import ProgramError
from learning.tuning.ranking import Goal, Objective
from learning.tuning.space import CALLS, FORKS, LAYOUT, PASSES, Space
from workflows.budgets import NUMBER, budget_seconds

KNOWLEDGE = ("all", "others", "none")
_BYTES = {"": 1, "b": 1, "k": 1 << 10, "kb": 1 << 10, "m": 1 << 20, "mb": 1 << 20}


@dataclass(frozen=True)
class Request:
    """`started` is when the budget began, by `time.time()`, if that was before this request."""

    manifest: Path
    out: Path
    budget: str = "0"
    objective: str = "time"
    max_size: str | None = None
    without: Sequence[str] = ()
    march_native: bool = False
    reorder_floats: bool = False
    adapt: bool = False
    knowledge: str = "all"
    started: float | None = None
    allow: Sequence[str] = ()
    portable: bool = False

    def __post_init__(self) -> None:
        budget_seconds(self.budget)
        self.goal(1)
        check_names(self.without, self.allow)
        if self.adapt and self.portable:
            raise ProgramError("--adapt needs Forkwise's plugin, which --portable does without. Give one of them.")
        if self.knowledge not in KNOWLEDGE:
            raise ProgramError(f"--knowledge is {self.knowledge!r}. The choices are {', '.join(KNOWLEDGE)}.")
        if self.adapt and (FORKS in self.without or self.objective == "size" or not budget_seconds(self.budget)):
            raise ProgramError(
                "--adapt needs forks, so it needs a --budget, the objective time, and no --without forks."
            )

    @property
    def opted_in(self) -> list[str]:
        return [*[options.NATIVE] * self.march_native, *[options.REORDERING] * self.reorder_floats, *self.allow]

    def goal(self, plain_bytes: int) -> Goal:
        if self.objective not in ("time", "size"):
            raise ProgramError(f"--objective is {self.objective!r}. It is time or size; --max-size adds a cap to time.")
        objective: Objective = "size" if self.objective == "size" else "time"
        if self.max_size is None:
            return Goal(objective)
        found = re.fullmatch(rf"{NUMBER} ?(%|x|[km]?b?)", self.max_size.strip().lower())
        if not found or not float(found[1]) or (not found[2] and "." in found[1]):
            raise ProgramError(f"--max-size is {self.max_size!r}. Give bytes, as in 200k, or a share, as in 110%.")
        unit = {"%": plain_bytes / 100, "x": plain_bytes, **_BYTES}[found[2]]
        return Goal(objective, max(1, int(min(float(found[1]) * unit, 2**62))))


def check_names(without: Sequence[str], allow: Sequence[str] = ()) -> None:
    settings = {(name, value): s for name, option in options.OPTIONS.items() for value, s in option.values.items()}
    every = [*settings, *((PASSES, step) for step in options.PASSES)]
    known = {
        FORKS,
        CALLS,
        LAYOUT,
        *options.OPTIONS,
        *options.WITHDRAWN,
        *(f"{PASSES}={name}" for name in options.WITHDRAWN),
    }
    known |= {word for choice in every for word in _names(*choice)}
    known |= {name.partition("=")[0] for name in options.WITHDRAWN}
    if unknown := [name for name in without if name not in known]:
        raise ProgramError(f"--without {unknown[0]}: there is no such choice. `forkwise tune --list` shows them.")
    guarded = [choice for choice, setting in settings.items() if setting.needs_allow]
    if unknown := [name for name in allow if not any(name in _names(*choice) for choice in guarded)]:
        listed = ", ".join(f"{name}={value}" for name, value in guarded)
        raise ProgramError(f"--allow {unknown[0]}: the choices that need it are {listed}.")


def is_left_out(name: str, value: str, without: Sequence[str]) -> bool:
    return any(word in without for word in _names(name, value))


def _names(name: str, value: str) -> list[str]:
    return [name, f"{name}={value}", *[value] * (name == PASSES)]


def space_of(offered: Mapping[str, options.Option], without: Sequence[str]) -> Space:
    whole = Space(
        {name: list(option.values) for name, option in offered.items()},
        {name: option.needs for name, option in offered.items() if option.needs},
        {name: option.unless for name, option in offered.items() if option.unless},
        options.PASSES,
    )
    return whole.narrowed(lambda name, value: not is_left_out(name, value, without))


def is_portable(name: str, value: str) -> bool:
    """Passes and decisions at sites need the plugin."""
    return name == LAYOUT or (name in options.OPTIONS and options.OPTIONS[name].values[value].is_portable)
