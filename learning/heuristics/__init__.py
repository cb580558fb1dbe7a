"""The heuristics that Forkwise learns."""

from importlib import import_module

from learning.heuristics.branch import BRANCH, CountedHeuristic
from learning.heuristics.declaration import ALIGN, Heuristic
from learning.heuristics.unroll import UNROLL

# The modules that declare heuristics, in the order in which a plugin asks their models.
_MODULES = ("nest", "version", "unroll", "peel", "branch", "graal")
_DECLARED = [value for name in _MODULES for value in vars(import_module(f"{__name__}.{name}")).values()]


def loop_heuristics(compiler: str) -> tuple[Heuristic, ...]:
    """Those that are learned from forks."""
    return tuple(found for found in _DECLARED if isinstance(found, Heuristic) and found.compiler == compiler)


def learns_branches(compiler: str) -> bool:
    return any(isinstance(found, CountedHeuristic) and found.compiler == compiler for found in _DECLARED)


HEURISTIC_OF_FORK = {fork: heuristic for heuristic in loop_heuristics("llvm") for fork in heuristic.forks}

__all__ = ["ALIGN", "BRANCH", "HEURISTIC_OF_FORK", "UNROLL", "Heuristic", "learns_branches", "loop_heuristics"]
