"""Runs one experiment. Each generation is stored, and a second run replays those to where the first one stopped."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from compilers.errors import ToolchainError
from compilers.export.inlining import check_equal, flat_weights
from learning.inlining import fitness
from learning.inlining.evolution import Evolution
from learning.inlining.networks import GRAPH, Network, logits
from resources.inlining.arena import Entrant
from resources.inlining.field import Field
from resources.inlining.studies import THRESHOLDS, Experiment
from resources.inlining.teaching import founders, training_calls
from timing.machine import machine
from warehouse.files import code_of, key_of

FINAL = -1
_FINALISTS = 3
# Rounds of runs for a genome and for a finalist. A JVM's round takes as long as a hundred of a linked program's.
_ROUNDS = {"llvm": (2, 6), "graal": (1, 2), "native-image": (1, 2)}
_PROBES = 2000

Row = dict[str, Any]


@dataclass(frozen=True)
class Champion:
    network: Network
    genomes: pl.DataFrame


def evolve(field: Field, experiment: Experiment) -> Champion:
    study, tables, goal = field.study, field.lab.store.tables, fitness.parse_goal(experiment.goal)
    method = code_of("learning/inlining"), experiment.kind, goal, experiment.population, study.forks
    key, name = field.key(study.training, *method), study.name_of(experiment)
    facts = {"experiment": key, "compiler": study.compiler, "heuristic": "inline", "level": study.level}
    facts |= {"kind": experiment.kind, "goal": experiment.goal, "toolchain": field.toolchain, "machine": machine()}
    usual, thorough = _ROUNDS[study.compiler] if "time" in goal else (1, 0)

    def generation(number: int, networks: list[Network], rounds: int, known: Mapping[str, Row]) -> list[Row]:
        genomes = [key_of(network) for network in networks]
        partition, contents = f"{key}-{'final' if number == FINAL else number}", key_of(genomes)
        if not tables.restore("genomes", partition, contents):
            new = {genome: Entrant(n) for genome, n in zip(genomes, networks, strict=True) if genome not in known}
            title = f"{study.compiler} {name}, " + ("finalists" if number == FINAL else f"generation {number}")
            scores = dict(known) | _scores(field, title, new, goal, rounds)
            rows = [
                scores[genome] | facts | {"generation": number, "genome": genome, "network": json.dumps(network)}
                for genome, network in zip(genomes, networks, strict=True)
            ]
            tables.write("genomes", partition, contents, pl.DataFrame(rows, infer_schema_length=None))
            field.lab.store.database.publish()
        return tables.read("genomes", [partition]).to_dicts()

    evolution = Evolution(founders(field, experiment, key), experiment.population, field.lab.timer.seed)
    history: list[Row] = []
    for number in range(experiment.generations):
        rows = generation(number, evolution.networks(), usual, {row["genome"]: row for row in history})
        evolution.advance([row["fitness"] for row in rows])
        history += rows
    best = sorted({row["genome"]: row for row in history}.values(), key=lambda row: -row["fitness"])[:_FINALISTS]
    if thorough:
        # The fittest were partly the luckiest, so they and the first founder are timed again.
        again = dict.fromkeys(row["network"] for row in (*best, history[0]))
        history += (best := generation(FINAL, [json.loads(text) for text in again], thorough, {}))
    if (winner := max(best, key=lambda row: row["fitness"]))["fitness"] == fitness.WORST:
        cause = winner["failure"] or f"a figure that the fitness {experiment.goal!r} weighs was not measured"
        raise ToolchainError(f"every {experiment.kind} network failed: {cause}")
    network = json.loads(winner["network"])
    field.lab.store.artefacts.ensure("equalities", field.key([], network), lambda _: _check_export(field, network))
    return Champion(network, pl.DataFrame(history, infer_schema_length=None))


def best_threshold(field: Field, experiment: Experiment) -> int:
    """The constant that is fittest on the training programs."""
    study, goal = field.study, fitness.parse_goal(experiment.goal)

    def choose(folder: Path) -> None:
        entrants = {str(value): Entrant(threshold=value) for value in THRESHOLDS[study.level]}
        rounds = _ROUNDS[study.compiler][1] if "time" in goal else 1
        scores = _scores(field, f"{study.compiler} {study.level} thresholds", entrants, goal, rounds)
        (folder / "best").write_text(max(entrants, key=lambda name: scores[name]["fitness"]))

    key = field.key(study.training, goal, THRESHOLDS[study.level])
    return int((field.lab.store.artefacts.ensure("thresholds", key, choose) / "best").read_text())


def _scores(
    field: Field, title: str, entrants: Mapping[str, Entrant], goal: fitness.Goal, rounds: int
) -> dict[str, Row]:
    if not entrants:
        return {}
    runs = field.each(title, field.study.training, lambda name: field.race(name, entrants, "train", rounds))
    rows = fitness.overall(fitness.by_program(pl.concat(runs))).to_dicts()
    return {row.pop("policy"): row | {"fitness": fitness.fitness(row, goal)} for row in rows}


def _check_export(field: Field, network: Network) -> None:
    """The exported code must give what NumPy, or for a graph PyTorch Geometric, gives on the real calls."""
    lab, compiler = field.lab, field.study.compiler
    if not len(calls := training_calls(field).sample(_PROBES, 0)):
        return
    if network["kind"] == GRAPH:
        from learning.inlining.gcn import reference_logits

        expected = reference_logits(network, calls)
    else:
        expected = logits(network, calls)
    found = check_equal(
        flat_weights(network, calls.names),
        list(zip(calls.features, calls.graphs, strict=True)),
        expected.astype(np.float32),
        clang=lab.llvm.toolchain.clang if compiler == "llvm" else None,
        jdk=lab.graal.toolchain.home if compiler == "graal" else None,
    )
    for language, equality in found.items():
        if equality.mismatches:
            raise ToolchainError(
                f"the network's {language} differs from it on {equality.mismatches} of {equality.rows} calls."
            )
