"""Loops measured a minute, from generated source to filtered observations, with one program of each kernel family."""

import os
import tempfile
import time

import polars as pl

from compilers.llvm.compiler import COMPILER as LLVM
from corpus.kernels import FAMILIES, kernel_programs
from learning.forking import DEFAULT
from workflows.chain.running import run_stage
from workflows.chain.stages import MEASURING
from workflows.subjects import plain_subjects


def main() -> None:
    names = [program.name for program in kernel_programs()[: len(FAMILIES)]]
    LLVM.measuring_plugin()
    with tempfile.TemporaryDirectory(prefix="forkwise-") as home:
        os.environ |= {"FORKWISE_HOME": home, "FORKWISE_CORPUS": ""}
        subjects, started = plain_subjects(), time.monotonic()
        for stage in MEASURING:
            run_stage(stage, subjects, names)
        minutes = (time.monotonic() - started) / 60
        forks = subjects.store.tables.read("filtered_observations")
    loops = forks.filter(action=DEFAULT)
    kept = len(loops.filter(pl.col("dropped").is_null()))
    print(f"{len(loops)} loops with {len(forks) / len(loops):.1f} forks each in {minutes:.1f} minutes")
    print(f"{kept} passed the filters: {kept / minutes:.0f} a minute")
