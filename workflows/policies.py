"""Which policies `flags` and `compare` apply."""

import json
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from compilers.errors import ToolchainError
from compilers.inline_policy import INLINE, INLINE_CARD, INLINE_FILE, InlinePolicy, levels_of, read_inline_policy
from compilers.interface import Networks
from compilers.native import shared_cache
from compilers.policy_file import CARD_FILE, FOLDS_FOLDER, POLICY_FILE, heuristics_of, narrowed
from compilers.registry import COMPILERS, DEFAULT
from learning.inlining.promotion import SIZE_LEVELS
from warehouse import locations
from workflows.job_names import JOBS

NAMES = ("promoted", "latest", "shipped")


@dataclass(frozen=True)
class Inlining:
    """`cards` has one for each level."""

    policy: InlinePolicy
    cards: Mapping[str, Mapping[str, Any]]
    is_native: bool = True


@dataclass(frozen=True)
class Selection:
    """`file` holds the models that are on, and `networks` the inlining networks that are, by level."""

    name: str
    file: Path
    networks: Networks
    on: list[str]
    off: list[str]
    card: dict[str, Any]

    @property
    def note(self) -> str | None:
        """For a user who expects a model to act on a build for speed, if none does."""
        if set(self.on) - {INLINE} or set(self.networks) - set(SIZE_LEVELS):
            return None
        levels = " and ".join(f"-{level}" for level in SIZE_LEVELS if level in self.networks)
        state = f"only inlining at {levels} is on, so other builds are" if levels else "no model is on, so builds are"
        way_out = f" Switch a model on with --with {' or --with '.join(self.off)}." if self.off else ""
        return f"{state} the plain compiler's.{way_out}"


def link(compiler: str, which: str) -> Path:
    """A link to the folder with the "latest" or the "promoted" policy and its card, or the "inline-latest" one.

    Native Image has inlining policies too, although it is not one of the compilers.
    """
    return locations.models() / (which if compiler == DEFAULT else f"{compiler}-{which}")


def policy_folder(compiler: str, name: str | None = None) -> tuple[str, Path]:
    """The named policy; by default the promoted one, or else the shipped one."""
    if name is None:
        name = "promoted" if (link(compiler, "promoted") / POLICY_FILE).exists() else "shipped"
    if name not in NAMES:
        raise ToolchainError(f"there is no model called {name!r}. The choices are {', '.join(NAMES)}.")
    return name, COMPILERS[compiler].shipped if name == "shipped" else link(compiler, name)


def _is_foreign(folder: Path, compiler: str) -> bool:
    """The shipped models were measured on x86-64, and say nothing of other architectures."""
    return compiler in COMPILERS and folder == COMPILERS[compiler].shipped and platform.machine() != "x86_64"


def inlining(compiler: str, name: str | None = None) -> Inlining | None:
    """The same for inlining, which is evolved and promoted apart from the other models."""
    for choice in [name] if name else ["promoted", "shipped"]:
        if choice != "shipped":
            folder = link(compiler, f"inline-{choice}")
        elif compiler in COMPILERS:
            folder = COMPILERS[compiler].shipped
        else:
            continue
        if (folder / INLINE_FILE).exists():
            cards = card(folder, INLINE_CARD).get("levels", {})
            return Inlining(read_inline_policy(folder / INLINE_FILE), cards, not _is_foreign(folder, compiler))
    return None


def named_inlining(compiler: str, model: str) -> InlinePolicy:
    """`model` is one of `NAMES`, or a file."""
    levels_of(compiler)
    if model not in NAMES:
        return read_inline_policy(Path(model))
    if not (found := inlining(compiler, model)):
        job = "inlining" if compiler in COMPILERS else "native_image"
        raise ToolchainError(f"there is no {model} inlining policy for {compiler}. `forkwise run {job}` evolves one.")
    return found.policy


def selected(
    compiler: str, name: str | None = None, enable: Sequence[str] = (), disable: Sequence[str] = ()
) -> Selection:
    """The policies as their cards have them by default, with the user's switches on top."""
    (found, folder), inliner, build_cache = policy_folder(compiler, name), inlining(compiler, name), shared_cache()
    if (path := folder / POLICY_FILE).exists():
        present, described = heuristics_of(build_cache, path, compiler), card(folder)
    elif inliner:
        path, present, described = COMPILERS[compiler].shipped / POLICY_FILE, [], {}
    else:
        raise ToolchainError(f"there is no {found} model in {folder}. `forkwise run {JOBS[compiler][0]}` trains one.")
    usual, networks = set(described.get("on", present)) - (set(present) if _is_foreign(folder, compiler) else set()), {}
    if inliner:
        present, described = [*present, INLINE], described | {"inlining": inliner.cards}
        for level, network in inliner.policy.levels.items():
            if INLINE not in disable and (
                INLINE in enable or (inliner.cards.get(level, {}).get("on") and inliner.is_native)
            ):
                networks[level] = inliner.policy.network(network)
                usual.add(INLINE)
    if unknown := [name for name in (*enable, *disable) if name not in present]:
        raise ToolchainError(
            f"the model has no heuristic called {unknown[0]!r}. It has {', '.join(present) or 'none'}."
        )
    if both := set(enable) & set(disable):
        raise ToolchainError(f"{min(both)} is switched both on and off. Give either --with or --without.")
    on = [name for name in present if name in {*usual, *enable} - set(disable)]
    file = narrowed(build_cache, path, [name for name in on if name != INLINE], compiler)
    return Selection(found, file, networks, on, [name for name in present if name not in on], described)


def with_only(compiler: str, names: Sequence[str]) -> bytes | None:
    """The file of the policy in use with these heuristics on, if it has them all."""
    policy = selected(compiler)
    present = {*policy.on, *policy.off}
    if not present.issuperset(names):
        return None
    return selected(compiler, None, names, sorted(present - set(names))).file.read_bytes()


def unseen_by_champion(compiler: str, group: str) -> Path:
    """The policy in use, without inlining. The shipped one has no folds, which can only favour it."""
    chosen, fold = selected(compiler), policy_folder(compiler)[1] / FOLDS_FOLDER / group
    return narrowed(shared_cache(), fold, chosen.on, compiler) if fold.exists() else chosen.file


def card(folder: Path, name: str = CARD_FILE) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / name).read_text()))
    except (OSError, ValueError, TypeError) as error:
        raise ToolchainError(f"{folder / name}: is not a usable card: {error}. Train the model again.") from error
