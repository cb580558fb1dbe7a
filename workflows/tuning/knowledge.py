"""The knowledge base, as the search reads it: the shipped one, and all that this warehouse has."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from learning.tuning.effects import Sample
from learning.tuning.evaluation import leave_one_out
from learning.tuning.focus import Known
from learning.tuning.ranking import MEMORY_NOISE, WORST_GAIN, Measure
from learning.tuning.space import Choices
from timing.machine import machine
from warehouse.knowledge import Knowledge, merge, read_knowledge, stored_knowledge, together, write_knowledge
from warehouse.store import Store

SHIPPED_FILE = Path(__file__).with_name("knowledge.json.xz")
_COLUMNS = {"time": "speedup", "size": "code_size", "memory": "peak_memory"}
# The latest trials of each program, and the latest programs, so that a large base does not eat the budget.
_TRIALS, _PROGRAMS = 160, 60
# What a trial on another machine is worth, at the least and at the most.
_FOREIGN = 0.25, 0.75


def everything(store: Store) -> Knowledge:
    return together(stored_knowledge(store.tables), read_knowledge(SHIPPED_FILE))


def choices_of(text: str) -> Choices:
    return tuple(sorted(json.loads(text).items()))


def known_programs(knowledge: Knowledge, objective: Measure, family: str = "clang") -> list[Known]:
    """Each program in its latest version on each machine, as far as this family of toolchains has built it."""
    measure = _COLUMNS[objective]
    identity, machines = ["program", "source_key", "machine"], knowledge["machines"].rows_by_key("machine", named=True)
    trials = (
        knowledge["trials"]
        .drop_nulls(measure)
        .filter(pl.col("toolchain").str.starts_with(family))
        # A build of the hot files alone has their speed, but not their size.
        .filter(pl.col("whole") | (objective != "size"))
        .join(knowledge["characterisations"], on=identity)
        .sort("tuning", "number")
        .filter(pl.col("source_key") == pl.col("source_key").last().over("program", "machine"))
        .unique([*identity, "choices"], keep="last", maintain_order=True)
        .with_columns(pl.col(measure, "speedup_error").last().over(*identity, "binary"))
    )
    known = []
    for rows in trials.partition_by(identity)[-_PROGRAMS:]:
        samples = [
            Sample(choices_of(choices), binary, max(WORST_GAIN, math.log(value)), error)
            if objective == "time"
            else Sample(choices_of(choices), binary, -math.log(value), MEMORY_NOISE * (objective == "memory"))
            for choices, binary, value, error in rows["choices", "binary", measure, "speedup_error"]
            .tail(_TRIALS)
            .rows()
        ]
        first = rows.row(0, named=True)
        weight = 1.0 if first["machine"] == machine() else _likeness(*map(machines.get, (first["machine"], machine())))
        known.append(Known(first["program"], first["group"], json.loads(first["features"]), samples, weight))
    return known


def _likeness(*descriptions: list[Any] | None) -> float:
    """By the size of the first and the last cache, and the latency and bandwidth of the memory."""
    if not all(descriptions):
        return _FOREIGN[0]
    one, other = (
        [row["level_bytes"][0], row["level_bytes"][-2:][0], row["latency_ns"][-1], row["bandwidth_gb_s"][-1]]
        for row in (rows[0] for rows in descriptions if rows)
    )
    distance = sum(abs(math.log(a / b)) for a, b in zip(one, other, strict=True)) / len(one)
    return max(_FOREIGN[0], _FOREIGN[1] * math.exp(-distance))


def settled_actions(knowledge: Knowledge, program: str) -> Mapping[str, str]:
    """For each site, the action that running copies of the program settled on most often."""
    rows = knowledge["feedback"].filter(program=program).group_by("site").agg(pl.col("action").mode().min())
    return dict(rows.sort("site").rows())


def export_to(store: Store, path: Path) -> dict[str, int]:
    write_knowledge(path, knowledge := together(stored_knowledge(store.tables)))
    return {table: len(rows) for table, rows in knowledge.items()}


def import_from(store: Store, path: Path) -> dict[str, int]:
    added = merge(store.tables, read_knowledge(path))
    store.database.publish()
    return added


def evaluate(store: Store) -> dict[str, Any]:
    known = known_programs(everything(store), "time")
    trials = sum(len(program.samples) for program in known)
    return {"programs": len(known), "trials": trials, "predictors": leave_one_out(known)}
