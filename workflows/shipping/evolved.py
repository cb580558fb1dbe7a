"""Evolves a shipped inlining network again, from its initial population and the fitness that each genome measured."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from compilers.errors import ToolchainError
from compilers.inline_policy import INLINE_CARD, INLINE_FILE, read_inline_policy
from compilers.native import digest
from learning.inlining.evolution import Evolution
from learning.inlining.networks import Network
from warehouse.files import key_of
from warehouse.store import Store
from workflows import policies
from workflows.inlining.evolving import FINAL
from workflows.inlining.teaching import population_file
from workflows.shipping.trained import TABLES


def save_tables(store: Store, level: str, card: Mapping[str, Any], folder: Path) -> str | None:
    """Gives their hash, or None if the network was not evolved in this home."""
    key = card["experiments"][0].get("experiment", "")
    if not (population := population_file(store, key)).exists():
        return None
    initial, genomes = _files(folder, level)
    initial.parent.mkdir(exist_ok=True)
    initial.write_bytes(population.read_bytes())
    rows = store.tables.read("genomes").filter(experiment=key)
    rows.drop("network").write_parquet(genomes)
    return digest(initial, genomes)


def copy_tables(shipped: Path, level: str, folder: Path) -> None:
    """For a level that was taken over from the shipped policy."""
    (folder / TABLES).mkdir(exist_ok=True)
    for source, target in zip(_files(shipped, level), _files(folder, level), strict=True):
        target.write_bytes(source.read_bytes())


def differences(folder: Path) -> list[str]:
    if not (folder / INLINE_CARD).exists():
        return []
    policy, found = read_inline_policy(folder / INLINE_FILE), []
    for level, card in policies.card(folder, INLINE_CARD)["levels"].items():
        if "tables" in card:
            files = _files(folder, level)
            if not all(map(Path.exists, files)) or digest(*files) != card["tables"]:
                raise ToolchainError(f"{files[1]}: is not the table that the card names. Restore it from git.")
            if _champion(*files, card) != policy.network(card["network"]):
                found.append(f"the inlining network for {level} is another")
    return found


def _champion(initial: Path, genomes: Path, card: Mapping[str, Any]) -> Network | None:
    """None if the evolution comes to a genome that was never measured."""
    rows, experiment = pl.read_parquet(genomes, glob=False), card["experiments"][0]
    evolution = Evolution(json.loads(initial.read_text()), experiment["population"], card["seed"])
    bred: dict[str, Network] = {}
    fitness = dict(rows.filter(pl.col("generation") != FINAL)["genome", "fitness"].rows())
    for _ in range(experiment["generations"]):
        networks = [(key_of(network), network) for network in evolution.networks()]
        if any(genome not in fitness for genome, _ in networks):
            return None
        bred |= networks
        evolution.advance([fitness[genome] for genome, _ in networks])
    finalists = dict(rows.filter(generation=FINAL)["genome", "fitness"].rows()) or {g: fitness[g] for g in bred}
    return bred.get(max(finalists, key=finalists.__getitem__))


def _files(folder: Path, level: str) -> tuple[Path, Path]:
    return folder / TABLES / f"inline-{level}-initial.json", folder / TABLES / f"inline-{level}-genomes.parquet"
