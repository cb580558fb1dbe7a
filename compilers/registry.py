"""The compilers that Forkwise drives."""

from importlib import import_module

from compilers.errors import ToolchainError
from compilers.interface import Compiler

# The folders of `compilers` that implement the interface. The first is the default.
_FOLDERS = ("llvm", "graal")

COMPILERS: dict[str, Compiler] = {name: import_module(f"{__package__}.{name}.compiler").COMPILER for name in _FOLDERS}
DEFAULT = _FOLDERS[0]


def known_name(name: str, where: str) -> str:
    if name not in COMPILERS:
        raise ToolchainError(f"{where} is {name!r}. The compilers are {' and '.join(COMPILERS)}.")
    return name
