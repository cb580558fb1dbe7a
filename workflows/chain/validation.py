"""Times whole programs without forks against the plain compiler."""

import functools
import random
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from compilers.interface import Compiler
from compilers.subject import Candidate, Subject
from learning.validation import BASELINE, CANDIDATE, CONTROL
from timing.machine import machine
from warehouse.revisions import revision


def inputs(subject: Subject[Compiler], candidates: Mapping[str, Candidate]) -> object:
    keys = {name: candidate.key for name, candidate in candidates.items()}
    return keys, subject.inputs("validation_runs"), subject.timer.seed, revision("validation")


def run(subject: Subject[Compiler], candidates: Mapping[str, Candidate]) -> pl.DataFrame:
    if not candidates:
        return pl.DataFrame()
    rows = subject.on_worker(functools.partial(_time, candidates=candidates), ["baselines", "branches"])
    return pl.DataFrame(rows, infer_schema_length=None)


def _time(subject: Subject[Compiler], candidates: Mapping[str, Candidate]) -> list[dict[str, Any]]:
    """All candidates meet one baseline and one control, whose runs are then listed under each of them."""
    compiler, chance = subject.compiler, random.Random(f"{subject.timer.seed} {subject.program.key}")
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        found = {
            name: entry.prepare(subject, Path(tempfile.mkdtemp(dir=scratch))) for name, entry in candidates.items()
        }
        builds = {name: build for name, build in found.items() if build is not None}
        runs = subject.time_builds(builds, Path(scratch), chance)
    rows = []
    for name in builds:
        file = candidates[name].policy_file
        facts = {"compiler": compiler.name, "toolchain": compiler.toolchain.name, "machine": machine(), "policy": name}
        facts |= {"heuristic": candidates[name].heuristic}
        for built, side in ((BASELINE, BASELINE), (CONTROL, CONTROL), (name, CANDIDATE)):
            rows += [facts | row | {"side": side, "policy_file": file and str(file)} for row in runs[built]]
    return rows
