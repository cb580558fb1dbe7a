"""Trains a shipped policy again from the tables beside it."""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from compilers.errors import ToolchainError
from compilers.export import probe_rows
from compilers.interface import Compiler
from compilers.policy_file import CARD_FILE, POLICY_FILE, read_policy
from learning.branches import training as branch_training
from learning.heuristics import BRANCH, loop_heuristics
from learning.labels import Floats
from learning.models import Fitted
from learning.training import FINAL, CrossValidated, Training, train, train_companions
from workflows import policies
from workflows.chain import branch_models, loop_models, training_tables
from workflows.chain.training_tables import TrainingTables

TABLES = "tables"
_PROBED_SITES = 2000


def save_tables(tables: TrainingTables, folder: Path) -> str:
    """Gives their hash."""
    tables.save(folder / TABLES)
    return training_tables.hash_of(folder / TABLES)


def differences(compiler: Compiler, folder: Path) -> list[str]:
    """The policy is compiled as the plugin compiles it, and must predict what the new models do."""
    if not (folder / CARD_FILE).exists() or "tables" not in (card := policies.card(folder)):
        return []
    if training_tables.hash_of(folder / TABLES) != card["tables"]:
        raise ToolchainError(f"{folder / TABLES}: are not the tables that the card names. Restore them from git.")
    shipped, found = {model.heuristic: model.parts for model in read_policy(folder / POLICY_FILE, compiler.name)}, []
    for heuristic, parts, features in retrained(compiler.name, training_tables.from_folder(folder / TABLES), card):
        for part, portable in shipped[heuristic].items():
            if part not in parts or parts[part].portable()["feature_names"] != portable["feature_names"]:
                found.append(f"the {heuristic} model ({part}) has other features")
                continue
            probes = probe_rows(portable, features[:: len(features) // _PROBED_SITES + 1], 0)
            with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
                _, equal = compiler.export(
                    heuristic, part, portable, probes, parts[part].predict(probes), Path(scratch)
                )
            if equal.mismatches:
                found.append(f"the {heuristic} model ({part}) differs on {equal.mismatches} of {equal.rows} rows")
    return found


def retrained(
    compiler: str, tables: TrainingTables, card: Mapping[str, Any]
) -> Iterator[tuple[str, dict[str, Fitted], Floats]]:
    """Each heuristic of the card with its final models, and the features that they learned from."""
    chosen = {row["heuristic"]: row["kind"] for row in card["models"] if row["chosen"] and row["part"] == "gain"}
    training, folds = Training(seed=card["seed"]), {FINAL: list[str]()}
    for heuristic in (heuristic for heuristic in loop_heuristics(compiler) if heuristic.name in chosen):
        data = loop_models.measured(tables, heuristic)
        parts: dict[str, CrossValidated] = {"gain": train(heuristic, data, folds, chosen[heuristic.name], training)}
        parts |= train_companions(heuristic, data, loop_models.real_loops(tables), folds, training).items()
        yield heuristic.name, {name: part.models[FINAL] for name, part in parts.items() if part.models}, data.features
    if any(row["heuristic"] == BRANCH.name and row["part"] == "chance" for row in card["models"]):
        counts = branch_models.counted(tables)
        found = branch_training.cross_validate(counts, folds, training.seed)
        yield BRANCH.name, {entry.part: entry.model for entry in found}, counts.features
