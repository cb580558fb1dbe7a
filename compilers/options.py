"""How a compiler declares the choices of `forkwise tune`."""

import platform
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

NATIVE, REORDERING = "--march-native", "--reorder-floats"
# The options that every search knows by name, and the value that counts a profile again after inlining.
PGO, LTO, IN_CONTEXT = "pgo", "lto", "context"
THIS_PROCESSOR = "the program may not run on other processors"


@dataclass(frozen=True)
class Setting:
    """`llvm` are LLVM's own options, which the linker gets too. `decisions` go into the tuned plugin's file."""

    flags: Sequence[str] = ()
    llvm: Sequence[str] = ()
    link: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    # Keys of Cargo's profile.
    cargo: Mapping[str, str | int] = field(default_factory=dict)
    decisions: Mapping[str, Any] = field(default_factory=dict)
    models: Sequence[str] = ()
    needs_runtime: bool = False
    needs_mimalloc: bool = False
    # The texts of headers that stand before the system's own, by their names.
    headers: Mapping[str, str] = field(default_factory=dict)
    # It changes the code that a profile counts, so it needs a profile of its own.
    own_profile: bool = False
    # Its profile says how often each select is true.
    counts_selects: bool = False
    needs_lld: bool = False
    # Its flags stay out of shared libraries and of their objects.
    executables_only: bool = False
    # What the user gives up for it.
    price: str | None = None
    # It is searched only with --allow, since it can undo a protection or break code that relies on its layout.
    needs_allow: bool = False

    # It acts only on the generation of machine code, which under LTO is the linker's work.
    is_for_codegen: bool = False

    @property
    def only_relinks(self) -> bool:
        """Whether a build with LTO can keep its objects."""
        return self.is_for_codegen or not (
            self.flags or self.llvm or self.cargo or self.decisions or self.models or self.headers
        )

    @property
    def is_portable(self) -> bool:
        """Whether a stock compiler builds it without a plugin or a library of Forkwise's."""
        return not (self.decisions or self.models or self.needs_runtime or self.needs_mimalloc)


@dataclass(frozen=True)
class Option:
    """Not choosing a value leaves the program's own flags. It is offered only with `needs`, and never with `unless`."""

    meaning: str
    values: Mapping[str, Setting]
    needs: str | None = None
    unless: str | None = None
    opt_in: str | None = None
    # Flags by which the user has already decided.
    settled_by: str | None = None
    # What a program must define or call for it to be offered.
    symbol: str | None = None
    x86: bool = False
    # Where the program's own flags allow reordering floating point, it decides the order, and so the rounding.
    moves_floats: bool = False
    # How large its effects usually are, where that is not the percent or so of most options.
    effect: float | None = None


def with_flags(**values: str) -> dict[str, Setting]:
    return {value: Setting(flags=words.split()) for value, words in values.items()}


def numbered(pattern: str, *amounts: int, kind: Callable[..., dict[str, Setting]] = with_flags) -> dict[str, Setting]:
    return kind(**{str(amount): pattern.format(amount) for amount in amounts})


def is_allowed(name: str, option: Option, value: str, opted_in: Collection[str]) -> bool:
    """`opted_in` holds the user's flags, and what --allow names."""
    if option.opt_in:
        return option.opt_in in opted_in
    return not option.values[value].needs_allow or name in opted_in or f"{name}={value}" in opted_in


def open_options(
    options: Mapping[str, Option],
    opted_in: Collection[str],
    flags: Sequence[str],
    symbols: Collection[str],
    fits: Callable[[str, str, Setting], bool],
) -> dict[str, Option]:
    """Those for a program with these flags and symbols on this machine, with the values that `fits` accepts."""
    found = {}
    for name, option in options.items():
        if (
            (option.x86 and platform.machine() != "x86_64")
            or (option.symbol and not any(symbol.startswith(option.symbol) for symbol in symbols))
            or (option.settled_by and any(re.match(option.settled_by, flag) for flag in flags))
        ):
            continue
        values = {v: s for v, s in option.values.items() if is_allowed(name, option, v, opted_in) and fits(name, v, s)}
        if values:
            found[name] = replace(option, values=values)
    return found
