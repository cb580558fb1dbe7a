"""Writes a run's policies with their cards, and promotes the levels that are significantly better."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from compilers.inline_policy import FORMAT, INLINE_CARD, INLINE_FILE, InlinePolicy
from learning.inlining.networks import Network
from learning.inlining.promotion import merit
from warehouse.files import key_of
from warehouse.store import Store
from workflows import policies, releases
from workflows.chain.cards import rounded

Found = Mapping[str, Any]
_SHOWN = ("program", "policy", "speedup", "ci_low", "ci_high", "reachable", "size", "memory", "refused", "difference")


def release(
    store: Store, compiler: str, studies: Sequence[Found], networks: Mapping[str, Network], command: str
) -> Found:
    """`studies` are one compiler's. Says where the policy is, and which levels were promoted."""
    cards = {study["level"]: _card(study, command) for study in studies}
    latest = _write(store, compiler, cards, networks)
    releases.switch(store, compiler, "inline", "made", latest.name, command)
    current = policies.inlining(compiler)
    kept = current.cards if current else {}

    def is_better(level: str, card: Found) -> bool:
        rival = kept.get(level, {})
        return not rival.get("on") or merit(level, card["held_out"]) > merit(level, rival["held_out"])

    if winners := {level: card for level, card in cards.items() if card["on"] and is_better(level, card)}:
        theirs = {name: current.policy.network(name) for name in current.policy.networks} if current else {}
        ours = {card["network"]: networks[card["network"]] for card in winners.values()}
        folder = _write(store, compiler, {**kept, **winners}, theirs | ours)
        if releases.was_rolled_back(store, folder / INLINE_FILE):
            winners = {}
        else:
            releases.switch(store, compiler, "inline", "promoted", folder.name, command)
    if losers := [level for level, card in cards.items() if card["on"] and level not in winners]:
        releases.refuse(store, latest.name, f"at {', '.join(losers)} it is no better than the network in use")
    return {"policy": str(latest / INLINE_FILE), "promoted": list(winners)}


def _card(study: Found, command: str) -> Found:
    mean = next((row for row in study["policies"] if row["policy"] == study["network"]), None)
    return {
        "command": command,
        "on": study["off"] is None,
        **{key: study[key] for key in ("off", "network", "seed", "experiments", "training", "toolchain", "machine")},
        "held_out": mean and rounded(mean),
        "policies": [rounded(row) for row in study["policies"]],
        "programs": [rounded({key: row[key] for key in _SHOWN}) for row in study["programs"]],
    }


def _write(store: Store, compiler: str, cards: Mapping[str, Found], networks: Mapping[str, Network]) -> Path:
    levels = {level: card["network"] for level, card in cards.items()}
    policy = InlinePolicy.model_validate({"compiler": compiler, "networks": networks, "levels": levels})

    def write(folder: Path) -> None:
        (folder / INLINE_FILE).write_text(policy.model_dump_json() + "\n")
        (folder / INLINE_CARD).write_text(json.dumps({"format": FORMAT, "levels": cards}, indent=1) + "\n")

    return store.artefacts.ensure(releases.KIND, key_of(compiler, networks, cards), write)
