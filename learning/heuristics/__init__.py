"""The heuristics that Forkwise learns."""

from learning.heuristics.branch import BRANCH
from learning.heuristics.declaration import ALIGN, Heuristic
from learning.heuristics.graal import GRAAL_PEEL, GRAAL_UNROLL
from learning.heuristics.peel import PEEL
from learning.heuristics.unroll import UNROLL

# LLVM's for loops, in the order in which the plugin asks their models.
HEURISTICS = (UNROLL, PEEL)
GRAAL_HEURISTICS = (GRAAL_PEEL, GRAAL_UNROLL)
HEURISTIC_OF_FORK = {fork: heuristic.name for heuristic in HEURISTICS for fork in heuristic.forks}

__all__ = ["ALIGN", "BRANCH", "GRAAL_HEURISTICS", "HEURISTICS", "HEURISTIC_OF_FORK", "PEEL", "UNROLL", "Heuristic"]
