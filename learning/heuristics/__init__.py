"""The heuristics that Forkwise learns."""

from learning.heuristics.branch import BRANCH
from learning.heuristics.declaration import ALIGN, Heuristic
from learning.heuristics.peel import PEEL
from learning.heuristics.unroll import UNROLL

# Those of loops, in the order in which the plugin asks their models.
HEURISTICS = (UNROLL, PEEL)
HEURISTIC_OF_FORK = {fork: heuristic.name for heuristic in HEURISTICS for fork in heuristic.forks}

__all__ = ["ALIGN", "BRANCH", "HEURISTICS", "HEURISTIC_OF_FORK", "PEEL", "UNROLL", "Heuristic"]
