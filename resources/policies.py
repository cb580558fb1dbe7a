"""Which policies `flags` and `compare` apply."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from compilers.errors import ToolchainError
from compilers.graal import policy as graal
from compilers.graal.plugin import jvm_flags
from compilers.graal.toolchain import GraalToolchain
from compilers.inline_policy import INLINE, INLINE_CARD, INLINE_FILE, InlinePolicy, read_inline_policy
from compilers.llvm import policy as llvm
from compilers.llvm.toolchain import Toolchain
from compilers.policy_file import CARD_FILE, FOLDS_FOLDER, POLICY_FILE, heuristics_of, narrowed
from learning.inlining.promotion import SIZE_LEVELS
from resources import locations, toolchains
from resources.job_names import JOBS

NAMES = ("promoted", "latest", "shipped")
SHIPPED = {"llvm": llvm.SHIPPED, "graal": graal.SHIPPED}

Networks = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Inlining:
    """`cards` has one for each level."""

    policy: InlinePolicy
    cards: Mapping[str, Mapping[str, Any]]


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


def policy_folder(compiler: str, name: str | None = None) -> tuple[str, Path]:
    """The named policy; by default the promoted one, or else the shipped one."""
    if name is None:
        name = "promoted" if (locations.model("promoted", compiler) / POLICY_FILE).exists() else "shipped"
    if name not in NAMES:
        raise ToolchainError(f"there is no model called {name!r}. The choices are {', '.join(NAMES)}.")
    return name, SHIPPED[compiler] if name == "shipped" else locations.model(name, compiler)


def inlining(compiler: str, name: str | None = None) -> Inlining | None:
    """The same for inlining, which is evolved and promoted apart from the other models."""
    for choice in [name] if name else ["promoted", "shipped"]:
        folder = SHIPPED.get(compiler) if choice == "shipped" else locations.model(f"inline-{choice}", compiler)
        if folder and (folder / INLINE_FILE).exists():
            return Inlining(read_inline_policy(folder / INLINE_FILE), card(folder, INLINE_CARD).get("levels", {}))
    return None


def selected(
    compiler: str, name: str | None = None, enable: Sequence[str] = (), disable: Sequence[str] = ()
) -> Selection:
    """The policies as their cards have them by default, with the user's switches on top."""
    (found, folder), inliner, workshop = policy_folder(compiler, name), inlining(compiler, name), toolchains.workshop()
    if (path := folder / POLICY_FILE).exists():
        present, described = heuristics_of(workshop, path, compiler), card(folder)
    elif inliner:
        path, present, described = SHIPPED[compiler] / POLICY_FILE, [], {}
    else:
        raise ToolchainError(f"there is no {found} model in {folder}. `forkwise run {JOBS[compiler][0]}` trains one.")
    usual, networks = set(described.get("on", present)), {}
    if inliner:
        present, described = [*present, INLINE], described | {"inlining": inliner.cards}
        for level, network in inliner.policy.levels.items():
            if INLINE not in disable and (INLINE in enable or inliner.cards.get(level, {}).get("on")):
                networks[level] = inliner.policy.network(network)
                usual.add(INLINE)
    if unknown := [name for name in (*enable, *disable) if name not in present]:
        raise ToolchainError(
            f"the model has no heuristic called {unknown[0]!r}. It has {', '.join(present) or 'none'}."
        )
    if both := set(enable) & set(disable):
        raise ToolchainError(f"{min(both)} is switched both on and off. Give either --with or --without.")
    on = [name for name in present if name in {*usual, *enable} - set(disable)]
    file = narrowed(workshop, path, [name for name in on if name != INLINE], compiler)
    return Selection(found, file, networks, on, [name for name in present if name not in on], described)


def unseen_by_champion(compiler: str, group: str) -> Path:
    """The policy in use, without inlining. The shipped one has no folds, which can only favour it."""
    chosen, fold = selected(compiler), policy_folder(compiler)[1] / FOLDS_FOLDER / group
    return narrowed(toolchains.workshop(), fold, chosen.on, compiler) if fold.exists() else chosen.file


def clang_flags(toolchain: Toolchain, policy: Path, networks: Networks | None) -> list[str]:
    workshop, inliner = toolchains.workshop(), None
    if networks:
        from compilers.llvm.inlining import inlining_plugin

        inliner = inlining_plugin(toolchain, workshop, networks)
    if heuristics := heuristics_of(workshop, policy, "llvm"):
        return llvm.plugin_flags(llvm.policy_plugin(toolchain, workshop, policy), heuristics, inliner)
    return ["--start-no-unused-arguments", f"-fpass-plugin={inliner}", "--end-no-unused-arguments"] if inliner else []


def java_flags(toolchain: GraalToolchain, policy: Path, networks: Networks | None) -> list[str]:
    workshop = toolchains.workshop()
    jar = graal.policy_jar(toolchain, workshop, policy)
    return jvm_flags(workshop, graal.inlining_jar(toolchain, workshop, jar, networks["jit"]) if networks else jar)


def card(folder: Path, name: str = CARD_FILE) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / name).read_text()))
    except (OSError, ValueError, TypeError) as error:
        raise ToolchainError(f"{folder / name}: is not a usable card: {error}. Train the model again.") from error
