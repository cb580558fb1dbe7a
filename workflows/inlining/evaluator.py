"""What evolution needs of a program in a compiler."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from corpus.manifest import Workload
from learning.inlining.calls import Calls
from learning.inlining.networks import Network

# A row of `inlining_runs`. One with a `difference` failed, and has no figures.
Run = dict[str, Any]


def has_failed(run: Run) -> bool:
    return "difference" in run


@dataclass(frozen=True)
class Candidate:
    """With neither a network nor a threshold, the compiler's heuristic stands as it is.

    With `is_counted_only`, nothing but its reachable functions is asked for, so its build may stop early.
    """

    network: Network | None = None
    threshold: int | None = None
    is_counted_only: bool = False


class Evaluator(Protocol):
    """Its methods raise ProgramError if the program itself fails."""

    def calls(self) -> Calls:
        """What the compiler's own heuristic is asked, and what it answers."""

    def evaluate(self, candidates: Mapping[str, Candidate], workload: Workload, rounds: int) -> list[Run]:
        """Each candidate's runs, and in the same rounds those of the baseline."""
