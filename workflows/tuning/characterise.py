"""Describes a program and this machine for the knowledge base."""

import json
import math
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from compilers.llvm import plugins
from compilers.llvm.subject import LlvmSubject
from compilers.llvm.toolchain import Toolchain
from compilers.native import shared_cache
from compilers.timer.memory import memory_levels
from compilers.timer.sampler import sampled
from learning.tuning.focus import DYNAMIC, STATIC
from timing.machine import machine
from warehouse.files import key_of
from warehouse.tables import Tables
from workflows.tuning.bench import Bench, Candidate, Rejection
from workflows.tuning.builds import Built
from workflows.tuning.hot_files import hot_files

_HOT_SHARE = 0.95


@dataclass(frozen=True)
class Description:
    """`counters` says where the dynamic features come from. `whole_seconds` is how long an optimised build took.

    `reordering` names the files whose floating-point sums the compiler may reorder.
    """

    features: dict[str, float]
    counters: str
    hot_files: list[str]
    whole_seconds: float
    reordering: Sequence[str] = ()


def describe_machine(tables: Tables, toolchain: Toolchain) -> None:
    key = key_of(machine())
    if not tables.restore("machines", key, key):
        levels = memory_levels(toolchain, shared_cache())
        row = {"machine": machine(), "cores": os.cpu_count(), "level_bytes": [level.size for level in levels]}
        speeds = {name: [getattr(level, name) for level in levels] for name in ("latency_ns", "bandwidth_gb_s")}
        tables.write("machines", key, key, pl.DataFrame([row | speeds]))


def description_file(subject: LlvmSubject, *, profiled: bool) -> Path:
    """Where an earlier call may have left it."""
    key = key_of(
        subject.program.key, subject.compiler.toolchain.identity, plugins.code_key("tuned"), machine(), profiled
    )
    return subject.store.artefacts.path("descriptions", f"{key}.json")


def describe_program(bench: Bench, built: Built) -> Description:
    """From a whole build that was logged."""
    records, finished = built.log(), bench.reference["train"].finished
    written, ran = _total(records, "static"), _total(records, "dynamic")
    features = {"size": math.log1p(written["instructions"]), "files": math.log1p(len(records))}
    features |= _shares(STATIC, written) | _shares(DYNAMIC, ran)
    seconds = max(finished.cpu_seconds, 1e-6)
    features["system_share"] = math.sqrt(finished.system_seconds / seconds)
    features["page_faults"] = math.log1p(finished.page_faults / seconds)
    features |= _hot_code(records) | _time_outside(bench)
    hardware = bench.hardware_counts()
    features |= _shares("hardware_", hardware)
    counters = "hardware" if hardware.get("instructions") else "instrumented" if ran["instructions"] else "none"

    hot = hot_files(records, bench.builder.top(built.linked.build.folder, whole=True))
    reordering = sorted({Path(record["source"]).name for record in records if record["reorders"]})
    return Description(features, counters, hot, built.seconds, reordering)


def store_description(bench: Bench, description: Description) -> None:
    program = bench.program
    row = {"program": program.name, "group": program.manifest.learning.group, "source_key": program.key}
    row |= {"machine": machine(), "counters": description.counters, "features": json.dumps(description.features)}
    partition = key_of(program.name, program.key, machine())
    bench.subject.store.tables.write("characterisations", partition, key_of(row), pl.DataFrame([row]))


def _hot_code(records: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """How many instructions do nearly all of the work. The log counts them by the logarithm of how often they ran."""
    if not records or not (heat := np.sum([record["heat"] for record in records], axis=0)).any():
        return {}
    work = np.cumsum(heat * 2.0 ** np.arange(len(heat)))
    return {"hot_code": math.log(heat[work > (1 - _HOT_SHARE) * work[-1]].sum())}


def _time_outside(bench: Bench) -> dict[str, float]:
    """A long workload is not run once more for these, and a program may not put up with being sampled."""

    def run(env: Mapping[str, str]) -> None:
        bench.run(Candidate(bench.builder.plain.exe, env), "train")

    with suppress(Rejection):
        if not bench.is_long and (found := sampled(bench.subject.compiler.toolchain, shared_cache(), run)):
            shares = {"allocator_share": math.sqrt(found.allocator), "library_share": math.sqrt(found.libraries)}
            return shares | {"working_set": math.log1p(found.peak_bytes)}
    return {}


def _total(records: Sequence[Mapping[str, Any]], kind: str) -> Counter[str]:
    total: Counter[str] = Counter()
    for record in records:
        total.update(record[kind])
    return total


def _shares(prefix: str, counts: Mapping[str, float]) -> dict[str, float]:
    """The root spreads out the rare kinds, of which a few percent already matter."""
    if not (instructions := counts.get("instructions")):
        return {}
    return {prefix + name: math.sqrt(count / instructions) for name, count in counts.items() if name != "instructions"}
