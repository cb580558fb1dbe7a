"""Describes a program and this machine for the knowledge base."""

import json
import math
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from compilers.bench import Bench, Candidate, Rejection
from compilers.builder import Description
from compilers.native import CCompiler, shared_cache
from compilers.subject import Subject
from compilers.timer.memory import memory_levels
from compilers.timer.sampler import sampled
from compilers.tuner import Tuner
from learning.tuning.focus import shares
from timing.machine import machine
from warehouse.files import key_of
from warehouse.tables import Tables


def describe_machine(tables: Tables, compiler: CCompiler | None) -> None:
    """Without a C compiler, other machines' trials count as little as they can."""
    key = key_of(machine())
    if compiler and not tables.restore("machines", key, key):
        levels = memory_levels(compiler, shared_cache())
        row = {"machine": machine(), "cores": os.cpu_count(), "level_bytes": [level.size for level in levels]}
        speeds = {name: [getattr(level, name) for level in levels] for name in ("latency_ns", "bandwidth_gb_s")}
        tables.write("machines", key, key, pl.DataFrame([row | speeds]))


def description_file(subject: Subject[Any], tuner: Tuner, *, profiled: bool) -> Path:
    """Where an earlier call may have left it."""
    key = key_of(subject.program.key, tuner.toolchain.identity, tuner.code_version(), machine(), profiled)
    return subject.store.artefacts.path("descriptions", f"{key}.json")


def describe_program(tuner: Tuner, bench: Bench, own: Description) -> Description:
    """Adds what runs of the plain build show to the compiler's own description."""
    finished, hardware = bench.reference["train"].finished, bench.hardware_counts()
    seconds = max(finished.cpu_seconds, 1e-6)
    features = {
        "system_share": math.sqrt(finished.system_seconds / seconds),
        "page_faults": math.log1p(finished.page_faults / seconds),
    }
    features |= _time_outside(bench, tuner.c_compiler) | shares("hardware_", hardware)
    counters = "hardware" if hardware.get("instructions") else own.counters
    return replace(own, features=own.features | features, counters=counters)


def store_description(bench: Bench, description: Description) -> None:
    program = bench.program
    row = {"program": program.name, "group": program.manifest.learning.group, "source_key": program.key}
    row |= {"machine": machine(), "counters": description.counters, "features": json.dumps(description.features)}
    partition = key_of(program.name, program.key, machine())
    bench.subject.store.tables.write("characterisations", partition, key_of(row), pl.DataFrame([row]))


def _time_outside(bench: Bench, compiler: CCompiler | None) -> dict[str, float]:
    """A long workload is not run once more for these, and a program may not put up with being sampled."""

    def run(env: Mapping[str, str]) -> None:
        bench.run(Candidate(bench.baseline, env), "train")

    with suppress(Rejection):
        if compiler and not bench.is_long and (found := sampled(compiler, shared_cache(), run)):
            outside = {"allocator_share": math.sqrt(found.allocator), "library_share": math.sqrt(found.libraries)}
            return outside | {"working_set": math.log1p(found.peak_bytes)}
    return {}
