"""The heuristics that Forkwise learns, in the order in which the plugin asks their models."""

from learning.heuristics.declaration import ALIGN, Heuristic
from learning.heuristics.peel import PEEL
from learning.heuristics.unroll import UNROLL

HEURISTICS = (UNROLL, PEEL)
HEURISTIC_OF_FORK = {fork: heuristic.name for heuristic in HEURISTICS for fork in heuristic.forks}

__all__ = ["ALIGN", "HEURISTICS", "HEURISTIC_OF_FORK", "PEEL", "UNROLL", "Heuristic"]
