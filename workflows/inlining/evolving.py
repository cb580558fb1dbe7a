"""Runs one experiment. Each generation is stored, and a second run replays those to where the first one stopped."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from compilers.errors import ToolchainError
from compilers.export.inlining import check_equal, flat_weights
from learning.inlining import fitness
from learning.inlining.evolution import Evolution
from learning.inlining.networks import GRAPH, Network, logits
from timing.machine import machine
from warehouse.files import code_of, key_of
from workflows.inlining.evaluator import Candidate
from workflows.inlining.studies import THRESHOLDS, Experiment
from workflows.inlining.suite import Suite
from workflows.inlining.teaching import initial_population, training_calls

FINAL = -1
_FINALISTS = 3
_PROBES = 2000

Row = dict[str, Any]


@dataclass(frozen=True)
class Champion:
    network: Network
    genomes: pl.DataFrame


def evolve(suite: Suite, experiment: Experiment) -> Champion:
    study, tables, goal = suite.study, suite.store.tables, fitness.parse_goal(experiment.goal)
    method = code_of("learning/inlining"), experiment.kind, goal, experiment.population, study.forks
    key, name = suite.key(study.training, *method), study.name_of(experiment)
    facts = {"experiment": key, "compiler": study.compiler, "heuristic": "inline", "level": study.level}
    facts |= {"kind": experiment.kind, "goal": experiment.goal, "toolchain": suite.toolchain, "machine": machine()}
    usual, thorough = suite.inliner.rounds if "time" in goal else (1, 0)

    def generation(number: int, networks: list[Network], rounds: int, known: Mapping[str, Row]) -> list[Row]:
        genomes = [key_of(network) for network in networks]
        partition, contents = f"{key}-{'final' if number == FINAL else number}", key_of(genomes)
        if not tables.restore("genomes", partition, contents):
            new = {genome: Candidate(n) for genome, n in zip(genomes, networks, strict=True) if genome not in known}
            title = f"{study.compiler} {name}, " + ("finalists" if number == FINAL else f"generation {number}")
            scores = dict(known) | _scores(suite, title, new, goal, rounds)
            rows = [
                scores[genome] | facts | {"generation": number, "genome": genome, "network": json.dumps(network)}
                for genome, network in zip(genomes, networks, strict=True)
            ]
            tables.write("genomes", partition, contents, pl.DataFrame(rows, infer_schema_length=None))
            suite.store.database.publish()
        return tables.read("genomes", [partition]).to_dicts()

    evolution = Evolution(initial_population(suite, experiment, key), experiment.population, suite.timer.seed)
    history: list[Row] = []
    for number in range(experiment.generations):
        rows = generation(number, evolution.networks(), usual, {row["genome"]: row for row in history})
        evolution.advance([row["fitness"] for row in rows])
        history += rows
    best = sorted({row["genome"]: row for row in history}.values(), key=lambda row: -row["fitness"])[:_FINALISTS]
    if thorough:
        # The fittest were partly the luckiest, so they and the network that imitates the compiler are timed again.
        again = dict.fromkeys(row["network"] for row in (*best, history[0]))
        history += (best := generation(FINAL, [json.loads(text) for text in again], thorough, {}))
    if (winner := max(best, key=lambda row: row["fitness"]))["fitness"] == fitness.WORST:
        cause = winner["failure"] or f"a figure that the fitness {experiment.goal!r} weighs was not measured"
        raise ToolchainError(f"every {experiment.kind} network failed: {cause}")
    network = json.loads(winner["network"])
    suite.store.artefacts.ensure("equalities", suite.key([], network), lambda _: _check_export(suite, network))
    return Champion(network, pl.DataFrame(history, infer_schema_length=None))


def best_threshold(suite: Suite, experiment: Experiment) -> int:
    """The constant that is fittest on the training programs."""
    study, goal = suite.study, fitness.parse_goal(experiment.goal)

    def choose(folder: Path) -> None:
        candidates = {str(value): Candidate(threshold=value) for value in THRESHOLDS[study.level]}
        rounds = suite.inliner.rounds[1] if "time" in goal else 1
        scores = _scores(suite, f"{study.compiler} {study.level} thresholds", candidates, goal, rounds)
        (folder / "best").write_text(max(candidates, key=lambda name: scores[name]["fitness"]))

    key = suite.key(study.training, goal, THRESHOLDS[study.level])
    return int((suite.store.artefacts.ensure("thresholds", key, choose) / "best").read_text())


def _scores(
    suite: Suite, title: str, candidates: Mapping[str, Candidate], goal: fitness.Goal, rounds: int
) -> dict[str, Row]:
    if not candidates:
        return {}
    is_counted_only = goal.keys() <= {"reachable", fitness.GUARD}
    candidates = {name: replace(own, is_counted_only=is_counted_only) for name, own in candidates.items()}
    runs = suite.each(title, suite.study.training, lambda name: suite.evaluate(name, candidates, "train", rounds))
    rows = fitness.overall(fitness.by_program(pl.concat(runs))).to_dicts()
    return {row.pop("policy"): row | {"fitness": fitness.fitness(row, goal)} for row in rows}


def _check_export(suite: Suite, network: Network) -> None:
    """The exported code must give what NumPy, or for a graph PyTorch Geometric, gives on the real calls."""
    if not len(calls := training_calls(suite).sample(_PROBES, 0)):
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
        **{"clang": None, "jdk": None} | suite.inliner.checker(suite.compiler),
    )
    for language, equality in found.items():
        if equality.mismatches:
            raise ToolchainError(
                f"the network's {language} differs from it on {equality.mismatches} of {equality.rows} calls."
            )
