"""Searches inlining decisions together for the least code, after Theodoridis and others (2022).

One build tries many changes, each of which can alter only functions that no other one can. The symbols' sizes then show
what each has saved. Those that saved stay, so later changes are judged in the company that they will have.
"""

import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

# By a callee, for all its calls, or by a caller and a callee with a space between them.
Answers = Mapping[str, bool]
Change = tuple[tuple[str, bool], ...]

# In LLVM's units of cost, which are five to an instruction. Inlining that costs more never saves.
_HOPELESS_GROWTH = 400
# Changes are not quite independent, so after this many builds one shows what they save together.
_BUILDS_A_CHECK = 5


@dataclass(frozen=True)
class Call:
    """`growth` is what inlining all calls of the callee would add, and `cost` what this one would."""

    caller: str
    callee: str
    inlined: bool
    growth: float
    cost: float
    features: Sequence[float] = ()


@dataclass(frozen=True)
class Sized:
    total: int
    sizes: Counter[str]
    calls: Sequence[Call]


class SizeSearch:
    """`best` gave `smallest` bytes in a build of its own. `lessons` has, by callee, the calls that its latest change
    turned, and the bytes that inlining them saves.
    """

    def __init__(self, build: Callable[[Answers], Sized], seed: int) -> None:
        self._build, self._chance = build, random.Random(seed)
        self.best: Answers = {}
        self.lessons: dict[str, tuple[list[Call], int]] = {}
        self._checked = self._now = build(self.best)
        self.first = self._now.total
        self._answers = dict(self.best)
        # Each with the size of its functions when it was tried. It is worth another try once that has changed.
        self._tried: dict[Change, int] = {}

    @property
    def smallest(self) -> int:
        return self._checked.total

    def advance(self) -> bool:
        """A few builds. False if there was nothing left to try."""
        steps = sum(1 for _ in itertools.takewhile(bool, (self._step() for _ in range(_BUILDS_A_CHECK))))
        if self._answers != self.best and (found := self._build(self._answers)).total < self.smallest:
            self.best, self._checked = dict(self._answers), found
        self._answers, self._now = dict(self.best), self._checked
        return steps > 0

    def _step(self) -> bool:
        if not (plan := self._plan()):
            return False
        before, after = self._now, self._build(_with(self._answers, *plan))
        changed: set[str] = set()
        for change, functions in plan.items():
            saved = sum(before.sizes[name] - after.sizes[name] for name in functions)
            self._note(change, saved, after)
            if saved > 0:
                self._answers, changed = _with(self._answers, change), changed | functions
        sizes = Counter(
            {name: (after if name in changed else before).sizes[name] for name in before.sizes | after.sizes}
        )
        calls = [c for c in before.calls if c.caller not in changed] + [c for c in after.calls if c.caller in changed]
        self._now = Sized(before.total, sizes, calls)
        return True

    def _note(self, change: Change, saved: int, after: Sized) -> None:
        (callee, inlines), *others = change
        if not others and " " not in callee:
            callers = {call.caller for call in self._now.calls if call.callee == callee and call.inlined != inlines}
            turned = [call for call in after.calls if call.callee == callee and call.caller in callers]
            self.lessons[callee] = turned, saved if inlines else -saved

    def _plan(self) -> dict[Change, set[str]]:
        callers, hosts = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
        for call in self._now.calls:
            callers[call.callee].add(call.caller)
            if call.inlined:
                hosts[call.callee].add(call.caller)
        plan: dict[Change, set[str]] = {}
        taken: set[str] = set()
        for change in self._changes(callers):
            named = [key.split() for key, _ in change]
            ends = {name for *caller, callee in named for name in (callee, *(caller or callers[callee]))}
            if taken.isdisjoint(ends) and taken.isdisjoint(functions := _with_hosts(ends, hosts)):
                size = sum(self._now.sizes[name] for name in functions)
                if self._tried.get(change) != size:
                    plan[change], self._tried[change] = functions, size
                    taken |= functions
        return plan

    def _changes(self, callers: Mapping[str, set[str]]) -> Iterator[Change]:
        """All calls of one callee, those in one caller, and those of a callee and of its own callee. New ones first."""
        calls = self._now.calls
        turns = {(c.callee, not c.inlined) for c in calls if c.inlined or c.growth < _HOPELESS_GROWTH}
        single = {
            ((f"{c.caller} {c.callee}", not c.inlined),)
            for c in calls
            if len(callers[c.callee]) > 1 and (c.inlined or c.cost < _HOPELESS_GROWTH / 10)
        }
        pairs = {
            ((c.caller, outer), (c.callee, not c.inlined))
            for c in calls
            for outer in (False, True)
            if {(c.caller, outer), (c.callee, not c.inlined)} <= turns
        }
        kinds: list[list[Change]] = [sorted((turn,) for turn in turns), sorted(single), sorted(pairs)]
        every = [change for kind in kinds for change in self._chance.sample(kind, len(kind))]
        return iter(sorted(every, key=self._tried.__contains__))


def _with(answers: Answers, *changes: Change) -> dict[str, bool]:
    """An answer for all calls of a callee replaces those for single ones."""
    new = dict(itertools.chain(*changes))
    return {key: answer for key, answer in answers.items() if key.split()[-1] not in new} | new


def _with_hosts(functions: set[str], hosts: Mapping[str, set[str]]) -> set[str]:
    """They, and all that their code ends up in."""
    found: set[str] = set()
    while functions:
        found |= functions
        functions = {host for function in functions for host in hosts.get(function, ())} - found
    return found
