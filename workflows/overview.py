"""The top of the report: what was measured, what is in use, what to do next, and what became of each model."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from compilers.inline_policy import INLINE_CARD
from compilers.interface import Compiler
from compilers.policy_file import CARD_FILE
from compilers.registry import COMPILERS
from warehouse.store import Store
from workflows import policies, releases

_NO_GAIN = "it gains nothing on the programs that it never saw"


def overview(store: Store) -> dict[str, Any]:
    tunings = store.tables.read("tunings").sort("tuning")
    trained = [row for compiler in COMPILERS.values() for row in _models(store, compiler)]
    return {
        "sentences": [_measured(store, tunings["program"].n_unique()), _in_use(), _next_step(tunings, trained)],
        "models": trained,
    }


def _measured(store: Store, tuned: int) -> str:
    def programs(table: str) -> int:
        return int(store.tables.scan(table).select(pl.col("program").n_unique()).collect().item())

    loops = store.tables.scan("filtered_observations").select("program", "site").unique().select(pl.len())
    done = [
        (count := programs("filtered_observations"))
        and f"timed the ways to compile {_some(loops.collect().item(), 'hot loop')} of {_some(count, 'program')}",
        (count := programs("validations")) and f"timed {_some(count, 'program')} with and without learned models",
        store.tables.current_files("genomes") and "evolved inlining networks",
        tuned and f"tuned {_some(tuned, 'program')}",
    ]
    return f"Forkwise has {_joined([text for text in done if isinstance(text, str)]) or 'measured nothing yet'}."


def _in_use() -> str:
    found = []
    for compiler in COMPILERS.values():
        on = [f"the {name} model" for name in _card(policies.policy_folder(compiler.name)[1], CARD_FILE).get("on", [])]
        cards = inliner.cards if (inliner := policies.inlining(compiler.name)) else {}
        levels = [f"-{level}" if level.startswith("O") else level for level, card in cards.items() if card.get("on")]
        on += [f"learned inlining at {_joined(levels)}"] * bool(levels)
        found += [f"{_joined(on)} in {compiler.label}"] * bool(on)
    if not found:
        return "No model is in use, so builds with Forkwise's flags are the plain compiler's."
    return f"Builds with Forkwise's flags now use {_joined(found)}, and otherwise the compiler's own choices."


def _next_step(tunings: pl.DataFrame, models: Sequence[dict[str, Any]]) -> str:
    if len(tunings):
        last = tunings.row(-1, named=True)
        if len(tunings.filter(program=last["program"], source_key=last["source_key"], winner="tuned")):
            return (
                f"Next, build {last['program']} with the `cc` in its tuned folder, or write a manifest for another"
                " program and run `forkwise tune` on it."
            )
        return f"Next, tune {last['program']} again with a longer `--budget`, since no faster build is known yet."
    if any(row["promoted"] and row["made_here"] for row in models):
        return "Next, run `forkwise compare` on a program of your own, to see what the new models do for it."
    return "Next, write a manifest for a program of your own, and run `forkwise tune` on it to find its fastest build."


def _models(store: Store, compiler: Compiler) -> Iterator[dict[str, Any]]:
    """The models that were last made here, and those that are in use or would be by default."""
    listed = [row for row in releases.listing(store) if row["compiler"] == compiler.name]
    for family, card_file in (("trained", CARD_FILE), ("inline", INLINE_CARD)):
        own = [row for row in listed if row["family"] == family]
        for row in (row for row in own if row is own[0] or row["in_use"]):
            card = _card(store.artefacts.path(releases.KIND, row["release"]), card_file)
            reason = None if row["in_use"] else _refusal(store, row)
            origin = {"compiler": compiler.label, "origin": f"{row['command']} ({row['id']})", "made_here": True}
            yield from (origin | model for model in _parts(card, reason, compiler if family == "inline" else None))
        if not any(row["in_use"] for row in own):
            origin = {"compiler": compiler.label, "origin": "shipped", "made_here": False}
            yield from (origin | model for model in _parts(_card(compiler.shipped, card_file), None, None))


def _refusal(store: Store, row: dict[str, Any]) -> str:
    if row["rolled_back"]:
        return "it was rolled back"
    return releases.refusal(store, row["release"]) or "another model is in use"


def _parts(card: dict[str, Any], refusal: str | None, inliner: Compiler | None) -> Iterator[dict[str, Any]]:
    """A row for each heuristic or level of inlining. `refusal` is why the card as a whole is not in use."""
    reasons: dict[str, str | None] = {row["heuristic"]: _NO_GAIN for row in card.get("models", [])}
    reasons |= dict.fromkeys(card.get("on", []), refusal) | card.get("off", {})
    # A level is promoted by itself, into a policy together with the levels that were in use.
    in_use = found.cards if inliner and (found := policies.inlining(inliner.name)) else {}
    for level, own in card.get("levels", {}).items():
        reasons[f"inlining at {level}"] = own["off"] or (None if in_use.get(level) == own else refusal)
    yield from ({"name": name, "promoted": not reason, "reason": reason} for name, reason in reasons.items())


def _card(folder: Path, name: str) -> dict[str, Any]:
    return policies.card(folder, name) if (folder / name).exists() else {}


def _some(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def _joined(items: Sequence[str]) -> str:
    return " and ".join(items) if len(items) < 3 else f"{', '.join(items[:-1])}, and {items[-1]}"
