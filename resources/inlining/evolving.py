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
from compilers.llvm import plugins
from compilers.machine import machine
from compilers.timer.timings import TimingsError
from corpus.errors import ProgramError
from learning.inlining import fitness
from learning.inlining.calls import Calls, joined
from learning.inlining.evolution import Evolution
from learning.inlining.founders import founder, taught_by_forks
from learning.inlining.networks import GRAPH, Network, logits
from resources import progress
from resources.inlining.arena import Entrant
from resources.inlining.field import Field
from resources.inlining.forks import fork_calls
from resources.inlining.in_llvm import LlvmArena
from resources.inlining.studies import THRESHOLDS, Experiment
from resources.tuning.bench import Rejection
from warehouse.files import code_of, key_of

FINAL = -1
_FINALISTS = 3
# Rounds of runs for a genome and for a finalist. A JVM's round takes as long as a hundred of a linked program's.
_ROUNDS = {"llvm": (2, 6), "graal": (1, 2), "native-image": (1, 2)}
# So that no program with many calls decides what is imitated.
_CALLS_OF_A_PROGRAM = 3000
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

    evolution = Evolution(_founders(field, experiment, key), experiment.population, field.lab.timer.seed)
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


def _calls(field: Field) -> Calls:
    def sample(name: str) -> Calls:
        return field.calls(name).sample(_CALLS_OF_A_PROGRAM, field.lab.timer.seed)

    return joined(field.each(f"{field.study.compiler} {field.study.level} calls", field.study.training, sample))


def _founders(field: Field, experiment: Experiment, key: str) -> list[Network]:
    """They are kept, because a JIT asks about other calls in each run."""
    seed = field.lab.timer.seed

    def write(folder: Path) -> None:
        calls = _calls(field)
        found = [founder(experiment.kind, calls, seed)]
        if field.study.forks and experiment.kind == "rich":
            forks = pl.concat(field.each("forked calls", field.study.training, lambda name: _forks(field, name)))
            if len(sure := forks.filter(pl.col("share") != 0)):
                features, shares = np.array(sure["features"].to_list(), np.float32), sure["share"].to_numpy()
                forked = Calls(calls.names, calls.types, features, [], shares > 0)
                found.append(taught_by_forks(calls, forked, shares, seed))
        (folder / "founders.json").write_text(json.dumps(found))

    return list(json.loads((field.lab.store.artefacts.ensure("founders", key, write) / "founders.json").read_text()))


def _forks(field: Field, name: str) -> pl.DataFrame:
    tables, program = field.lab.store.tables, field.label(name)
    key = field.key([name], plugins.code_key("measure"), code_of("learning/inlining/forks.py"))
    if not tables.restore("call_forks", program, key):
        arena = field.arena(name)
        assert isinstance(arena, LlvmArena)
        try:
            rows = fork_calls(arena.bench)
        except (Rejection, ProgramError, TimingsError) as error:
            progress.say(f"warning: the forked calls of {program} are left out: {error}")
            rows = pl.DataFrame()
        facts = {"program": program, "compiler": "llvm", "heuristic": "inline"}
        rows = rows.with_columns(pl.lit(value).alias(column) for column, value in facts.items()) if len(rows) else rows
        tables.write("call_forks", program, key, rows)
    return tables.read("call_forks", [program])


def _check_export(field: Field, network: Network) -> None:
    """The exported code must give what NumPy, or for a graph PyTorch Geometric, gives on the real calls."""
    lab, compiler = field.lab, field.study.compiler
    if not len(calls := _calls(field).sample(_PROBES, 0)):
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
