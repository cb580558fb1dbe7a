"""What the user asked of a tuning."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from compilers.options import NATIVE, REORDERING, Option
from compilers.tuner import Tuner, Wishes
from corpus.errors import ProgramError
from learning.tuning.ranking import Goal, Objective
from learning.tuning.space import FORKS, LOCAL, PASSES, Space, option_and_unit
from workflows import policies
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
    max_memory: str | None = None

    def __post_init__(self) -> None:
        budget_seconds(self.budget)
        self.goal(1)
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
        return [*[NATIVE] * self.march_native, *[REORDERING] * self.reorder_floats, *self.allow]

    @property
    def wishes(self) -> Wishes:
        return Wishes(self.opted_in, self.without, policies.with_only)

    def goal(self, plain_bytes: int, plain_peak: int = 1, most_memory: float | None = None) -> Goal:
        """`most_memory` holds unless the user has said otherwise."""
        if self.objective not in ("time", "size"):
            raise ProgramError(f"--objective is {self.objective!r}. It is time or size; --max-size adds a cap to time.")
        objective: Objective = "size" if self.objective == "size" else "time"
        memory = most_memory if self.max_memory is None else self._memory(self.max_memory)
        return Goal(objective, self._cap(plain_bytes), memory, plain_peak)

    @staticmethod
    def _memory(text: str) -> float:
        if not (found := re.fullmatch(rf"{NUMBER} ?(%|x)", text.strip().lower())) or not 0 < float(found[1]) < 1e9:
            raise ProgramError(f"--max-memory is {text!r}. Give a share of the plain build's peak, as in 150%.")
        return float(found[1]) / (100 if found[2] == "%" else 1)

    def _cap(self, plain_bytes: int) -> int | None:
        if self.max_size is None:
            return None
        found = re.fullmatch(rf"{NUMBER} ?(%|x|[km]?b?)", self.max_size.strip().lower())
        if not found or not float(found[1]) or (not found[2] and "." in found[1]):
            raise ProgramError(f"--max-size is {self.max_size!r}. Give bytes, as in 200k, or a share, as in 110%.")
        unit = {"%": plain_bytes / 100, "x": plain_bytes, **_BYTES}[found[2]]
        return max(1, int(min(float(found[1]) * unit, 2**62)))


def check_fit(request: Request, tuners: Sequence[type[Tuner]]) -> None:
    """Raises ProgramError if it asks for what these compilers do not have."""
    settings = [(n, v, s) for tuner in tuners for n, option in tuner.options.items() for v, s in option.values.items()]
    known = {word for name, value, _ in settings for word in _names(name, value)}
    for tuner in tuners:
        known |= {*tuner.withdrawn, *tuner.stages}
        known |= {word for step in _passes(tuner) for word in _names(PASSES, step)}
    names = " and ".join(tuner.name for tuner in tuners)
    if unknown := [name for name in request.without if name not in known]:
        raise ProgramError(f"--without {unknown[0]}: {names} has no such choice. `forkwise tune --list` shows them.")
    guarded = list(dict.fromkeys((name, value) for name, value, setting in settings if setting.needs_allow))
    if unknown := [name for name in request.allow if not any(name in _names(*choice) for choice in guarded)]:
        listed = ", ".join(f"{name}={value}" for name, value in guarded)
        raise ProgramError(f"--allow {unknown[0]}: the choices that need it are {listed}.")
    if request.adapt and not any(FORKS in tuner.stages for tuner in tuners):
        raise ProgramError(f"--adapt needs forks, which {names} does not have. It is for clang.")
    if (request.objective == "size" or request.max_size) and "size" not in tuners[0].usual:
        raise ProgramError(f"--objective size and --max-size are about machine code, of which {names} delivers none.")


def is_left_out(name: str, value: str, without: Sequence[str]) -> bool:
    option, unit = option_and_unit(name)
    return any(word in without for word in (*_names(option, value), *[LOCAL] * bool(unit)))


def _names(name: str, value: str) -> list[str]:
    return [name, f"{name}={value}", *[value] * (name == PASSES)]


def _passes(tuner: Tuner | type[Tuner]) -> Sequence[str]:
    return tuner.stages[PASSES].values if PASSES in tuner.stages else ()


def space_of(tuner: Tuner | type[Tuner], offered: Mapping[str, Option], without: Sequence[str]) -> Space:
    whole = Space(
        {name: list(option.values) for name, option in offered.items()},
        {name: option.needs for name, option in offered.items() if option.needs},
        {name: option.unless for name, option in offered.items() if option.unless},
        _passes(tuner),
    )
    return whole.narrowed(lambda name, value: not is_left_out(name, value, without))
