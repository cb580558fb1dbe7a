"""What `forkwise init`, `tune` and `check` need of a compiler before anything is built. `builder.py` has the rest.

A compiler's folder has `tuner.py` with TUNER. It leaves the large libraries to the methods that need them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from compilers.interface import Compiler, Installed
from compilers.native import CCompiler
from compilers.options import Option
from corpus.fetch import file_sha256
from corpus.manifest import Manifest
from timing.cores import Cores
from timing.tree import Tree

if TYPE_CHECKING:
    from compilers.builder import Builder
    from compilers.subject import Subject

# Gives the file of a compiler's models in use with these heuristics on, if it has them all.
Policy = Callable[[str, Sequence[str]], bytes | None]
# The line by which a script in a tuned folder finds that folder.
HERE = 'here=$(dirname "$(readlink -f "$0")")\n'


@dataclass(frozen=True)
class Wishes:
    """`opted_in` holds the user's flags and what --allow names."""

    opted_in: Collection[str] = ()
    without: Collection[str] = ()
    policy: Policy = lambda *_: None


@dataclass(frozen=True)
class Files:
    """What a tuned folder gets. The `placed` files are in it already, and `env` is what the program runs with."""

    texts: Mapping[str, str]
    placed: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    # What brings the folder into use once it is written.
    finish: Callable[[], None] = lambda: None


@dataclass(frozen=True)
class FirstBuild:
    """A project as it builds itself, before its workloads are known. `exe` gives what a manifest's {exe} stands for."""

    cores: Cores
    tree: Tree
    exe: Callable[[Manifest], Path]
    own: dict[str, Any]
    seconds: float


@dataclass(frozen=True)
class Stage:
    """A part of the space that is no option. `--list` shows it, and `--without` takes its name."""

    values: Sequence[str]
    meaning: str
    is_portable: bool = True


class Tuner(ABC):
    # The value of [build] compiler, and how its toolchains' names start.
    name: ClassVar[str]
    family: ClassVar[str]
    options: ClassVar[Mapping[str, Option]]
    stages: ClassVar[Mapping[str, Stage]] = {}
    # Choices that earlier releases had, which --without still takes.
    withdrawn: ClassVar[Collection[str]] = ()
    # For each objective that it can tune for, what an engineer would try first.
    usual: ClassVar[Mapping[str, Mapping[str, str]]]
    # The mean and spread of effects on speed that are known beforehand, whatever other programs' trials suggest.
    beliefs: ClassVar[Mapping[str, tuple[float, float]]] = {}
    # The peak memory that a winner may have by default, over the baseline's.
    most_memory: ClassVar[float | None] = None
    # The files of a tuned folder that have no hash in their names. The first is the one that the user names.
    file_names: ClassVar[Sequence[str]]
    # The folder's .gitignore. Many projects ignore such files, and a clone without them could not build.
    ignore_rules: ClassVar[Sequence[str]]

    def __init__(self, manifest: Manifest, compilers: Mapping[str, Compiler], wishes: Wishes) -> None:
        self.manifest, self.compilers, self.wishes = manifest, compilers, wishes

    @property
    @abstractmethod
    def toolchain(self) -> Installed:
        """Raises ToolchainError, which says what to install."""

    @property
    def c_compiler(self) -> CCompiler | None:
        """The one that builds Forkwise's tools for describing the machine and native code."""
        return None

    def code_version(self) -> object:
        """Stands for the code of Forkwise that describes a program."""
        return None

    def prepare(self, *, forks: bool) -> None:
        """Does what is needed only once on a machine, and so lies outside the budget."""
        _ = self.toolchain

    @abstractmethod
    def first_build(self, subject: "Subject[Any]", folder: Path) -> FirstBuild:
        """Raises ProgramError."""

    @abstractmethod
    def builder(self, subject: "Subject[Any]", cleanup: ExitStack, *, will_profile: bool = False) -> "Builder[Any]":
        """Builds and runs the plain program. Raises ProgramError."""

    @abstractmethod
    def plain_files(self, subject: "Subject[Any]", folder: Path) -> Files:
        """A folder that changes nothing, for a tuning that built nothing."""

    def about(self) -> dict[str, Any]:
        """Its own keys of a result."""
        return {}

    @classmethod
    @abstractmethod
    def usage(cls, result: Mapping[str, Any], folder: Path) -> str:
        """How to use the folder."""

    @classmethod
    def file_hash(cls, path: Path) -> str:
        """It shows whether someone has edited a file of the folder."""
        return file_sha256(path)[:16]
