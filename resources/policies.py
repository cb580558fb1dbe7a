"""Which policy `flags` and `compare` apply."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from compilers.errors import ToolchainError
from compilers.graal import policy as graal
from compilers.llvm import policy as llvm
from compilers.policy_file import CARD_FILE, POLICY_FILE, heuristics_of, narrowed
from resources import locations, toolchains
from resources.job_names import JOBS

NAMES = ("promoted", "latest", "shipped")
SHIPPED = {"llvm": llvm.SHIPPED, "graal": graal.SHIPPED}


@dataclass(frozen=True)
class Switched:
    """`file` holds only the models that are on."""

    file: Path
    on: list[str]
    off: list[str]


def policy_folder(compiler: str, name: str | None = None) -> tuple[str, Path]:
    """The named policy; by default the promoted one, or else the shipped one."""
    if name is None:
        name = "promoted" if (locations.model("promoted", compiler) / POLICY_FILE).exists() else "shipped"
    if name not in NAMES:
        raise ToolchainError(f"there is no model called {name!r}. The choices are {', '.join(NAMES)}.")
    folder = SHIPPED[compiler] if name == "shipped" else locations.model(name, compiler)
    if not (folder / POLICY_FILE).exists():
        raise ToolchainError(f"there is no {name} model in {folder}. `forkwise run {JOBS[compiler][0]}` trains one.")
    return name, folder


def switched(compiler: str, folder: Path, enable: Sequence[str] = (), disable: Sequence[str] = ()) -> Switched:
    """The policy as its card has it by default, with the user's switches on top."""
    workshop, path = toolchains.workshop(), folder / POLICY_FILE
    present = heuristics_of(workshop, path, compiler)
    if unknown := [name for name in (*enable, *disable) if name not in present]:
        raise ToolchainError(
            f"the model has no heuristic called {unknown[0]!r}. It has {', '.join(present) or 'none'}."
        )
    if both := set(enable) & set(disable):
        raise ToolchainError(f"{min(both)} is switched both on and off. Give either --with or --without.")
    wanted = {*card(folder).get("on", present), *enable} - set(disable)
    on = [name for name in present if name in wanted]
    return Switched(narrowed(workshop, path, on, compiler), on, [name for name in present if name not in wanted])


def card(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / CARD_FILE).read_text()))
    except (OSError, ValueError, TypeError) as error:
        raise ToolchainError(f"{folder / CARD_FILE}: is not a usable card: {error}. Train the model again.") from error
