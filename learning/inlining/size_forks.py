"""Picks the callees whose inlining one build can fork together, since they change the sizes of different functions."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from learning.inlining.calls import Calls

# In LLVM's units of cost, which are five to an instruction. Inlining that costs more never saves.
_HOPELESS_GROWTH = 400


@dataclass(frozen=True)
class SizeFork:
    """All calls of a callee get one answer, which may change the sizes of `functions`."""

    inlines: bool
    functions: frozenset[str]


def plan_size_forks(
    calls: Calls, names: Sequence[tuple[str, str]], builds: int, seed: int
) -> list[dict[str, SizeFork]]:
    """The forks of each build, by callee. `names` has the caller and callee of each of `calls`."""
    callers, inlined_into = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    wanted = set()
    growths = calls.features[:, calls.names.index("growth_of_all_calls")]
    for (caller, callee), answer, growth in zip(names, calls.answers.tolist(), growths, strict=True):
        callers[callee].add(caller)
        if answer:
            inlined_into[callee].add(caller)
        if answer or growth < _HOPELESS_GROWTH:
            wanted.add((callee, not answer))

    plans: list[dict[str, SizeFork]] = [{} for _ in range(builds)]
    taken: list[set[str]] = [set() for _ in range(builds)]
    for callee, inlines in random.Random(seed).sample(sorted(wanted), len(wanted)):
        functions = _hosts(callers[callee], inlined_into) | {callee}
        if (free := next((index for index in range(builds) if taken[index].isdisjoint(functions)), None)) is not None:
            plans[free][callee] = SizeFork(inlines, functions)
            taken[free] |= functions
    return [plan for plan in plans if plan]


def _hosts(functions: set[str], inlined_into: Mapping[str, set[str]]) -> frozenset[str]:
    """They, and all that their code ends up in."""
    found, new = set(), functions
    while new:
        found |= new
        new = {host for function in new for host in inlined_into.get(function, ())} - found
    return frozenset(found)
