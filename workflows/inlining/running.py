"""Takes studies from evolution to their policies and their report."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from learning.inlining.fitness import WORST
from learning.inlining.networks import Network
from learning.inlining.promotion import objection
from timing.machine import machine
from warehouse.store import Store
from workflows import reporting
from workflows.inlining.evolving import FINAL, Champion, evolve
from workflows.inlining.judging import judge
from workflows.inlining.release import release
from workflows.inlining.studies import Study
from workflows.inlining.suite import Builder, Suite
from workflows.subjects import Subjects


@dataclass
class Evolved:
    """What the studies of a run have found so far. Networks are by compiler and name, and genomes by both together."""

    studies: list[dict[str, Any]] = field(default_factory=list)
    networks: dict[str, dict[str, Network]] = field(default_factory=dict)
    genomes: dict[str, pl.DataFrame] = field(default_factory=dict)
    failures: list[dict[str, str]] = field(default_factory=list)


def run_studies(subjects: Subjects, studies: Sequence[Study], builder: Builder) -> Evolved:
    """Evolves each study's networks, and judges them on the programs that it holds out. Stored work is reused."""
    found = Evolved()
    for study in studies:
        with ExitStack() as cleanup:
            suite = Suite(subjects, study, builder, cleanup)
            champions = {study.name_of(experiment): evolve(suite, experiment) for experiment in study.experiments}
            found.studies.append(_summary(suite, champions))
        stage = f"{study.compiler} {study.level}"
        found.failures += [{"program": name, "stage": stage, "cause": cause} for name, cause in suite.failures.items()]
        found.networks.setdefault(study.compiler, {}).update({name: c.network for name, c in champions.items()})
        found.genomes |= {f"{study.compiler} {name}": entry.genomes for name, entry in champions.items()}
    return found


def release_policies(store: Store, found: Evolved, command: str) -> dict[str, Any]:
    from reports.inlining import inlining_part

    models = {
        compiler: release(store, compiler, [s for s in found.studies if s["compiler"] == compiler], own, command)
        for compiler, own in found.networks.items()
    }
    result = {"studies": found.studies, "models": models, "failures": found.failures}
    shown = result | {"command": command}
    reporting.update_part(store, "inlining", result, lambda: inlining_part(shown, found.genomes))
    return result | {"report": str(reporting.write_report(store))}


def _summary(suite: Suite, champions: dict[str, Champion]) -> dict[str, Any]:
    study, applied = suite.study, next(iter(champions))
    judged = judge(suite, {name: champion.network for name, champion in champions.items()})
    mean = next((row for row in judged["policies"] if row["policy"] == applied), None)
    off = objection(study.level, mean, [row for row in judged["programs"] if row["policy"] == applied])
    if unjudged := [name for name in map(suite.label, study.held_out) if name in suite.failures]:
        off = off or f"{unjudged[0]} could not be measured"
    experiments = []
    for experiment, champion in zip(study.experiments, champions.values(), strict=True):
        bred = champion.genomes.filter(pl.col("generation") != FINAL)
        counts = {"genomes": bred["genome"].n_unique(), "failed": bred.filter(fitness=WORST)["genome"].n_unique()}
        fitnesses = {"first": bred["fitness"][0], "best": bred["fitness"].max()}
        experiments.append(vars(experiment) | counts | fitnesses | {"experiment": bred["experiment"][0]})
    return judged | {
        "compiler": study.compiler,
        "level": study.level,
        "network": applied,
        "seed": suite.timer.seed,
        "off": off,
        "experiments": experiments,
        "training": [name for name in map(suite.label, study.training) if name not in suite.failures],
        "toolchain": suite.toolchain,
        "machine": machine(),
    }
