"""What Forkwise needs of a compiler, apart from any program. `subject.py` has what it needs for one program.

A compiler's folder has `compiler.py` with COMPILER, `subject.py` with SUBJECT, and `features.py` with `loop_features`.
Every command imports the first, so it leaves the large libraries to the methods that need them.
"""

import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar

from warehouse import locations

if TYPE_CHECKING:
    from compilers.export import Equality
    from learning.labels import Floats
    from timing.timer import Timer

# The inlining networks that are on, by optimisation level.
Networks = Mapping[str, Mapping[str, Any]]
Found = TypeVar("Found")
_toolchains: dict[object, Any] = {}
_looking = threading.Lock()


class Installed(Protocol):
    """A toolchain. `name` is for people, and `identity` differs whenever the code that it emits could."""

    @property
    def name(self) -> str: ...

    @property
    def identity(self) -> str: ...


class Compiler(ABC):
    # The name of its folder, and the value of the column `compiler`.
    name: ClassVar[str]
    # For messages: the compiler, the languages that it takes, and what a speedup is measured against.
    label: ClassVar[str]
    languages: ClassVar[str]
    baseline: ClassVar[str]
    # Its small job and the one with its whole corpus, each with a description.
    jobs: ClassVar[Mapping[str, str]]
    # Its part of the tables that are not divided by program.
    partition: ClassVar[str]
    # The folder with the models that come with Forkwise.
    shipped: ClassVar[Path]
    # Loops in files that start like this are in many programs, so no fold could hold them out.
    shared_code: ClassVar[tuple[str, ...]]
    # A JIT builds as the program runs, so its sites and forks come from the log of a run.
    is_jit: ClassVar[bool] = False
    # What to tell a user whose audit could measure no loop, and one whose audit found wrong choices.
    advice_without_loops: ClassVar[str]
    advice_with_findings: ClassVar[str] = ""

    @property
    @abstractmethod
    def toolchain(self) -> Installed:
        """The one that the user named, or one that is found, or else one that is installed now."""

    @abstractmethod
    def diagnosis(self) -> dict[str, Any]:
        """Its lines of `forkwise doctor`."""

    @abstractmethod
    def code_version(self) -> object:
        """Stands for the code of Forkwise that decides what its forks measure."""

    @abstractmethod
    def candidates(self) -> tuple[str, ...]:
        """The names of the builds that a validation may time, in the order in which they are shown."""

    @abstractmethod
    def validation_size(self, timer: "Timer") -> tuple[int, int]:
        """The pairs of a validation, and the runs in each."""

    @abstractmethod
    def export(
        self, heuristic: str, part: str, portable: dict[str, Any], probes: "Floats", expected: "Floats", folder: Path
    ) -> tuple[int, "Equality"]:
        """Writes a model as code into the folder. Gives its size, and how it compares with `expected` on `probes`."""

    @abstractmethod
    def policy_plugin(self, policy_file: Path) -> Path:
        """The plugin with these models compiled in."""

    @abstractmethod
    def policy_key(self, policy_file: Path, networks: Networks | None) -> str:
        """A hash of all that decides what `model_flags` does to a build."""

    @abstractmethod
    def model_flags(self, policy_file: Path, networks: Networks | None) -> list[str]:
        """What makes the compiler use these models."""

    @abstractmethod
    def driver(self) -> dict[str, Path]:
        """The program that takes those flags, by its usual name."""

    def pragma(self, action: str) -> str | None:
        """What to write before a loop to get this action."""
        return None

    def timing_warning(self, seconds: float, is_self_timed: bool) -> str | None:
        """Why the times of such a validation workload may mislead."""
        return None

    def loop_features(self) -> Mapping[str, str]:
        return loop_features(self.name)


def loop_features(compiler: str) -> Mapping[str, str]:
    """Each feature's meaning, in the order of the plugin's vectors."""
    return dict(import_module(f"{__package__}.{compiler}.features").loop_features())


def branch_features(compiler: str) -> Mapping[str, str]:
    """A compiler without a branch model has none."""
    return dict(getattr(import_module(f"{__package__}.{compiler}.features"), "branch_features", dict)())


def found_or_installed(
    find: Callable[[str | None, Path], Found | None], install: Callable[[Path], Found], named: str | None, notice: str
) -> Found:
    """Looks only once in a process, also if many threads ask. `named` is where the user said that it is."""
    with _looking:
        if (key := (find, named, cache := locations.cache())) not in _toolchains:
            if not (found := find(named, cache)):
                locations.require_writable(cache)
                print(f"{notice} under {cache}.", file=sys.stderr)
            _toolchains[key] = found or install(cache)
        toolchain: Found = _toolchains[key]
        return toolchain
