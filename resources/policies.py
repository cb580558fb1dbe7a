"""Which policy `flags` and `compare` apply."""

import json
from pathlib import Path
from typing import Any

from compilers.errors import ToolchainError
from compilers.llvm.policy import CARD_FILE, POLICY_FILE, SHIPPED
from resources import locations

NAMES = ("promoted", "latest", "shipped")


def policy_folder(name: str | None = None) -> tuple[str, Path]:
    """The named policy; by default the promoted one, or else the shipped one."""
    if name is None:
        name = "promoted" if (locations.model("promoted") / POLICY_FILE).exists() else "shipped"
    if name not in NAMES:
        raise ToolchainError(f"there is no model called {name!r}. The choices are {', '.join(NAMES)}.")
    folder = SHIPPED if name == "shipped" else locations.model(name)
    if not (folder / POLICY_FILE).exists():
        raise ToolchainError(f"there is no {name} model in {folder}. `forkwise run` trains one.")
    return name, folder


def card(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / CARD_FILE).read_text()))
