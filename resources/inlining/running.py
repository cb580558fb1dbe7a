"""Takes studies from evolution to their policies and their report."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import polars as pl

from learning.inlining.fitness import WORST
from learning.inlining.networks import Network
from learning.inlining.promotion import objection
from resources import reporting
from resources.inlining.evolving import FINAL, Champion, evolve
from resources.inlining.field import Builder, Field
from resources.inlining.judging import judge
from resources.inlining.release import release
from resources.inlining.studies import Study
from resources.lab import Lab
from timing.machine import machine


def run_studies(lab: Lab, studies: Sequence[Study], builder: Builder, command: str) -> dict[str, Any]:
    from reports.inlining import inlining_part

    found: list[dict[str, Any]] = []
    networks: dict[str, dict[str, Network]] = {}
    genomes: dict[str, pl.DataFrame] = {}
    failures = []
    for study in studies:
        with ExitStack() as cleanup:
            field = Field(lab, study, builder, cleanup)
            champions = {study.name_of(experiment): evolve(field, experiment) for experiment in study.experiments}
            found.append(_summary(field, champions))
        stage = f"{study.compiler} {study.level}"
        failures += [{"program": name, "stage": stage, "cause": cause} for name, cause in field.failures.items()]
        networks.setdefault(study.compiler, {}).update({name: entry.network for name, entry in champions.items()})
        genomes |= {f"{study.compiler} {name}": entry.genomes for name, entry in champions.items()}
    models = {
        compiler: release(lab, compiler, [entry for entry in found if entry["compiler"] == compiler], own, command)
        for compiler, own in networks.items()
    }
    result = {"studies": found, "models": models, "failures": failures}
    reporting.update_part(lab.store, "inlining", result, lambda: inlining_part(result | {"command": command}, genomes))
    return result | {"report": str(reporting.write_report(lab.store))}


def _summary(field: Field, champions: dict[str, Champion]) -> dict[str, Any]:
    study, applied = field.study, next(iter(champions))
    judged = judge(field, {name: champion.network for name, champion in champions.items()})
    mean = next((row for row in judged["policies"] if row["policy"] == applied), None)
    off = objection(study.level, mean, [row for row in judged["programs"] if row["policy"] == applied])
    if unjudged := [name for name in map(field.label, study.held_out) if name in field.failures]:
        off = off or f"{unjudged[0]} could not be measured"
    experiments = []
    for experiment, champion in zip(study.experiments, champions.values(), strict=True):
        bred = champion.genomes.filter(pl.col("generation") != FINAL)
        counts = {"genomes": bred["genome"].n_unique(), "failed": bred.filter(fitness=WORST)["genome"].n_unique()}
        experiments.append(vars(experiment) | counts | {"first": bred["fitness"][0], "best": bred["fitness"].max()})
    return judged | {
        "compiler": study.compiler,
        "level": study.level,
        "network": applied,
        "off": off,
        "experiments": experiments,
        "training": [name for name in map(field.label, study.training) if name not in field.failures],
        "toolchain": field.toolchain,
        "machine": machine(),
    }
