"""`make ship`: copies a model into the package, switched off unless it has passed promotion."""

import json
import shutil
import sys
from pathlib import Path

from compilers.errors import ToolchainError
from compilers.inline_policy import INLINE_CARD, INLINE_FILE
from compilers.policy_file import CARD_FILE, POLICY_FILE
from resources import locations, policies, releases
from resources.errors import USER_ERRORS
from warehouse.store import open_store

_NOT_PASSED = "it did not pass promotion"


def ship(model: str, compiler: str, target: Path) -> list[str]:
    """Returns the heuristics, or the levels of inlining, that are on."""
    folder = locations.model(model, compiler).resolve()
    if (folder / POLICY_FILE).exists():
        policy, card_file, card = POLICY_FILE, CARD_FILE, policies.card(folder)
        if not releases.has_passed(open_store(locations.home()), folder.name):
            card |= {"on": [], "off": dict.fromkeys(card.get("on", []), _NOT_PASSED) | card.get("off", {})}
        on = list(card["on"])
    elif (folder / INLINE_FILE).exists():
        policy, card_file, card = INLINE_FILE, INLINE_CARD, policies.card(folder, INLINE_CARD)
        in_use = policies.inlining(compiler)
        for level, own in card["levels"].items():
            if own["on"] and not (in_use and in_use.cards.get(level) == own):
                own |= {"on": False, "off": _NOT_PASSED}
        on = [level for level, own in card["levels"].items() if own["on"]]
    else:
        raise ToolchainError(f"there is no {model} model for {compiler} in {locations.home()}. Train one first.")
    shutil.copyfile(folder / policy, target / policy)
    (target / card_file).write_text(json.dumps(card, indent=1) + "\n")
    return on


def main(model: str, compiler: str) -> None:
    try:
        print(f"On by default: {', '.join(ship(model, compiler, policies.SHIPPED[compiler])) or 'nothing'}.")
    except USER_ERRORS as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
