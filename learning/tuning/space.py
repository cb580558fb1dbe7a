"""What a build may choose. A choice is an option with a value, a sequence of passes, or a decision at one site."""

import random
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from itertools import chain, pairwise
from urllib.parse import quote, unquote

# Sorted by name. The empty one is the plain build.
Choices = tuple[tuple[str, str], ...]
PLAIN: Choices = ()
# The values of the last two name stored texts: answers for the inliner, and an order of the hot functions.
PASSES, FORKS, CALLS, LAYOUT = "passes", "forks", "calls", "layout"
MAX_PASSES = 4
# The name for all options that act on one file or crate, such as "level in parse.c".
LOCAL, _WITHIN = "local", " in "


@dataclass(frozen=True)
class Site:
    """A function or, with a `shape`, one of its loops or calls. `place` is only for people."""

    unit: str
    symbol: str
    shape: str
    place: str

    @property
    def name(self) -> str:
        return "|".join(quote(part, safe="/:+ ") for part in astuple(self))

    @property
    def is_call(self) -> bool:
        return self.shape.startswith("call ")

    @property
    def is_loop(self) -> bool:
        return bool(self.shape) and not self.is_call

    @staticmethod
    def named(name: str) -> "Site | None":
        parts = name.split("|")
        return Site(*map(unquote, parts)) if len(parts) == 4 else None


def local(option: str, unit: str) -> str:
    return f"{option}{_WITHIN}{unit}"


def option_and_unit(name: str) -> tuple[str, str]:
    """An option of the whole program has no unit."""
    option, _, unit = name.partition(_WITHIN)
    return option, unit


def label(name: str) -> str:
    if not (site := Site.named(name)):
        return name
    if site.is_call:
        return f"{site.shape} in {site.symbol}"
    return f"the {'loop' if site.shape else 'function of the loop'} at {site.place}"


def terms(choices: Choices) -> list[str]:
    """What the models of a build's cost add up. A sequence has a term for each pass and for each pair in a row."""
    found = []
    for name, value in choices:
        if name == PASSES:
            sequence = value.split(",")
            found += [f"pass={step}" for step in sequence] + [f"order={a}>{b}" for a, b in pairwise(sequence)]
        else:
            # The first holds what all values of the option have in common.
            found += [f"{name}={value}"] if Site.named(name) else [name, f"{name}={value}"]
    return found


@dataclass(frozen=True)
class Space:
    """An option is chosen only together with the one that it `needs`, and not with its `unless`."""

    values: Mapping[str, Sequence[str]]
    needs: Mapping[str, str] = field(default_factory=dict)
    unless: Mapping[str, str] = field(default_factory=dict)
    passes: Sequence[str] = ()

    def of(self, wanted: Mapping[str, str]) -> Choices:
        """The choices without those that this space lacks, or that would have no effect."""
        kept = {name: value for name, value in wanted.items() if self._has(name, value)}
        return tuple(
            (name, value)
            for name, value in sorted(kept.items())
            if self.needs.get(name, name) in kept and self.unless.get(name) not in kept
        )

    def holds(self, choices: Choices) -> bool:
        return self.of(dict(choices)) == choices

    def changed(self, choices: Choices, name: str, value: str | None) -> Choices:
        rest = {other: chosen for other, chosen in choices if other != name}
        return self.of(rest | {name: value} if value else rest)

    def narrowed(self, keeps: Callable[[str, str], bool]) -> "Space":
        """`keeps` is asked about each option's values, and about each pass as a value of PASSES."""
        values = {name: [value for value in values if keeps(name, value)] for name, values in self.values.items()}
        passes = [step for step in self.passes if keeps(PASSES, step)]
        return replace(self, values={name: kept for name, kept in values.items() if kept}, passes=passes)

    def neighbours(self, choices: Choices, only: Container[str] | None = None) -> Iterator[Choices]:
        """The builds that differ in one option, which is among `only` if that is given."""
        changes = [(name, None) for name, _ in choices], [(n, v) for n, values in self.values.items() for v in values]
        return (self.changed(choices, name, value) for name, value in chain(*changes) if only is None or name in only)

    def terms(self) -> list[str]:
        options = [((name, value),) for name, values in self.values.items() for value in values]
        return sorted({term for choices in options for term in terms(choices)} | {f"pass={p}" for p in self.passes})

    def sample(self, chance: random.Random, share: float | None = None) -> dict[str, str]:
        """Each option is chosen with probability `share`. Without it, all builds are equally likely."""
        wanted = {
            name: chance.choice(values)
            for name, values in self.values.items()
            if chance.random() < (share or len(values) / (len(values) + 1))
        }
        if self.passes and chance.random() < 2 * (share or 0.4):
            wanted[PASSES] = ",".join(chance.sample(self.passes, chance.randint(1, min(MAX_PASSES, len(self.passes)))))
        return wanted

    def _has(self, name: str, value: str) -> bool:
        return set(value.split(",")) <= set(self.passes) if name == PASSES else value in self.values.get(name, ())
