"""The compilers that Forkwise drives."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from compilers.errors import ToolchainError
from compilers.interface import Compiler

if TYPE_CHECKING:
    from compilers.tuner import Tuner, Wishes
    from corpus.manifest import Manifest

# The folders of `compilers` whose heuristics are learned. The first is the default.
_FOLDERS = ("llvm", "graal")
# The folders that can tune a program, by the value of [build] compiler.
_TUNERS = {"clang": "llvm", "gcc": "gcc", "cargo": "cargo", "jvm": "jvm"}
# Those that compete under "any". The first builds the baseline.
_ANY = ("gcc", "clang")

COMPILERS: dict[str, Compiler] = {name: import_module(f"{__package__}.{name}.compiler").COMPILER for name in _FOLDERS}
DEFAULT = _FOLDERS[0]


def known_name(name: str, where: str) -> str:
    if name not in COMPILERS:
        raise ToolchainError(f"{where} is {name!r}. The compilers are {' and '.join(COMPILERS)}.")
    return name


def tuner_class(name: str) -> "type[Tuner]":
    if name not in _TUNERS:
        raise ToolchainError(f"there is no compiler called {name!r} to tune with. There are {', '.join(_TUNERS)}.")
    found: type[Tuner] = import_module(f"{__package__}.{_TUNERS[name]}.tuner").TUNER
    return found


def tuner_classes(name: str) -> "list[type[Tuner]]":
    return [tuner_class(each) for each in (_ANY if name == "any" else [name])]


def tuners_of(manifest: "Manifest", compilers: Mapping[str, Compiler], wishes: "Wishes") -> "list[Tuner]":
    """The first is that of the program's own build."""
    return [kind(manifest, compilers, wishes) for kind in tuner_classes(manifest.build.tuner)]
