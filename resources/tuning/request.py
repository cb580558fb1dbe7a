"""What the user asked of a tuning."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from compilers.llvm import options
from corpus.errors import ProgramError
from learning.tuning.space import FORKS, PASSES, Space
from learning.tuning.standing import Goal, Objective
from resources.budgets import NUMBER, budget_seconds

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

    def __post_init__(self) -> None:
        budget_seconds(self.budget)
        self.goal(1)
        check_names(self.without)
        if self.knowledge not in KNOWLEDGE:
            raise ProgramError(f"--knowledge is {self.knowledge!r}. The choices are {', '.join(KNOWLEDGE)}.")
        if self.adapt and (FORKS in self.without or self.objective == "size" or not budget_seconds(self.budget)):
            raise ProgramError(
                "--adapt needs forks, so it needs a --budget, the objective time, and no --without forks."
            )

    @property
    def opted_in(self) -> list[str]:
        return [*[options.NATIVE] * self.march_native, *[options.REORDERING] * self.reorder_floats]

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


def check_names(without: Sequence[str]) -> None:
    if unknown := [name for name in without if name not in (*options.OPTIONS, PASSES, FORKS)]:
        raise ProgramError(f"--without {unknown[0]}: there is no such choice. `forkwise tune --list` shows them.")


def space_of(offered: Mapping[str, options.Option], without: Sequence[str]) -> Space:
    kept = {name: option for name, option in offered.items() if name not in without}
    return Space(
        {name: list(option.values) for name, option in kept.items()},
        {name: option.needs for name, option in kept.items() if option.needs},
        {name: option.unless for name, option in kept.items() if option.unless},
        () if PASSES in without else options.PASSES,
    )
