"""`make ship`: copies a model that has passed promotion into the package, with all that it takes to make it again."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

from compilers.errors import ToolchainError
from compilers.inline_policy import INLINE_CARD, INLINE_FILE
from compilers.interface import Compiler
from compilers.policy_file import CARD_FILE, POLICY_FILE, copy_tightly
from timing import process
from warehouse.store import Store
from workflows import policies, releases
from workflows.chain.models import current_tables
from workflows.shipping import evolved, trained
from workflows.subjects import Subjects

_NOT_PASSED = "it did not pass promotion"
_HELD_BACK = "it was held back when it was shipped, although it passed on its own corpus"


def ship(subjects: Subjects, compiler: Compiler, model: str, target: Path, *, off: bool = False) -> list[str]:
    """Returns the heuristics, or the levels of inlining, that are on.

    With `off`, a trained model ships switched off, and so does a level of inlining that has not passed.
    """
    folder = policies.link(compiler.name, model).resolve()
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        draft = Path(scratch)
        if (folder / POLICY_FILE).exists():
            on = _draft_trained(subjects, compiler, folder, draft, off)
        elif (folder / INLINE_FILE).exists():
            on = _draft_evolved(subjects.store, compiler, folder, draft, off)
        else:
            raise ToolchainError(f"there is no {model} model for {compiler.name} in {folder.parent}. Train one first.")
        if problems := differences(compiler, draft):
            raise ToolchainError(
                f"the warehouse's tables no longer give this model: {problems[0]}. Train it again, and ship that."
            )
        shutil.copytree(draft, target, dirs_exist_ok=True, copy_function=shutil.copyfile)
    target.chmod(0o755)
    return on


def rebuild(compiler: Compiler) -> list[str]:
    """Says of each shipped model whether it was made again. Raises ToolchainError if one came out differently."""
    if problems := differences(compiler, compiler.shipped):
        raise ToolchainError(f"the shipped tables give other models: {'; '.join(problems)}.")
    levels = policies.card(compiler.shipped, INLINE_CARD)["levels"]
    cards = {"The trained models": policies.card(compiler.shipped)}
    cards |= {f"Inlining at {level}": card for level, card in levels.items()}
    return [
        f"{name}: made again from the tables {card['tables']} with seed {card['seed']}, with the same predictions."
        if "tables" in card
        else f"{name}: shipped without tables. `{card['command']}` measures anew."
        for name, card in cards.items()
    ]


def differences(compiler: Compiler, folder: Path) -> list[str]:
    """Makes each model of the folder that has its tables again, and says where the two differ."""
    return [*trained.differences(compiler, folder), *evolved.differences(folder)]


def _draft_trained(subjects: Subjects, compiler: Compiler, folder: Path, draft: Path, off: bool) -> list[str]:
    card = policies.card(folder)
    reason = _HELD_BACK
    if not releases.has_passed(subjects.store, folder.name):
        reason = ": ".join(filter(None, (_NOT_PASSED, releases.refusal(subjects.store, folder.name))))
        _require(off, reason)
    if off:
        card |= {"on": [], "off": dict.fromkeys(card.get("on", []), reason) | card.get("off", {})}
    if card.get("seed") is None:
        raise ToolchainError("the model's card does not name its seed. Train it again, and ship that.")
    tables = trained.save_tables(current_tables(subjects, compiler), draft)
    copy_tightly(folder / POLICY_FILE, draft / POLICY_FILE)
    _write(draft / CARD_FILE, card | {"commit": _commit(), "tables": tables})
    return list(card["on"])


def _draft_evolved(store: Store, compiler: Compiler, folder: Path, draft: Path, off: bool) -> list[str]:
    card, in_use = policies.card(folder, INLINE_CARD), policies.inlining(compiler.name)
    for level, own in card["levels"].items():
        if own["on"] and not (in_use and in_use.cards.get(level) == own):
            own |= {"on": False, "off": _NOT_PASSED}
        if tables := evolved.save_tables(store, level, own, draft):
            own |= {"commit": _commit(), "tables": tables}
        elif "tables" in own:
            evolved.copy_tables(compiler.shipped, level, draft)
    on = [level for level, own in card["levels"].items() if own["on"]]
    _require(off or bool(on), "no level of it has passed promotion")
    shutil.copyfile(folder / INLINE_FILE, draft / INLINE_FILE)
    _write(draft / INLINE_CARD, card)
    return on


def _require(may_ship: bool, reason: str) -> None:
    if not may_ship:
        raise ToolchainError(f"the model is not shipped, because {reason}. `make ship OFF=1` ships it switched off.")


def _commit() -> str:
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    if not (found := process.run(command, cwd=Path(__file__).parent)).ok:
        raise ToolchainError("a card names its commit, so models are shipped from a git checkout.")
    return found.output.strip()


def _write(path: Path, card: dict[str, Any]) -> None:
    path.write_text(json.dumps(card, indent=1) + "\n")
