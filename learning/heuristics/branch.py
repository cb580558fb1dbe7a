"""Branch weights (paper 004). Its labels are counted, not timed, so it has parts and a rule in place of actions."""

from collections.abc import Mapping
from dataclasses import dataclass

from learning.models import Settings

# Of sites, in the order of the plugin's feature `kind`.
KINDS = ("branch", "select", "switch", "entry")


@dataclass(frozen=True)
class Rule:
    """How the plugin turns predictions into weights."""

    # A two-way choice gets weights only if one way is this likely. Weaker ones move code about and gain nothing.
    least_confidence: float = 0.9
    # From 0.99 LLVM takes a branch for predictable, and turns conditional moves into jumps.
    most_confidence: float = 0.98
    # LLVM assumes 32 iterations. A loop gets weights only to raise that, because too few cost far more than too many.
    least_trips: float = 32.0
    # A function that is hot with this chance is hinted for inlining.
    hot_chance: float = 0.4


@dataclass(frozen=True)
class CountedHeuristic:
    name: str
    compiler: str
    parts: Mapping[str, Settings]
    rule: Rule


BRANCH = CountedHeuristic(
    "branch",
    "llvm",
    {
        "chance": Settings(trees=300, depth=10, shrinkage=0.06, column_share=0.35, min_varying_share=0.0005),
        "trips": Settings(trees=100, shrinkage=0.1, min_child_weight=10, column_share=0.4),
        "hot": Settings(trees=120, depth=5, shrinkage=0.07, min_child_weight=5),
    },
    Rule(),
)
