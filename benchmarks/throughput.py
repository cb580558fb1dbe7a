"""Loops measured a minute, from generated source to filtered observations, with one program of each kernel family."""

import os
import tempfile
import time

import polars as pl

from corpus.kernels import FAMILIES, kernel_programs
from learning.filtering import Thresholds
from learning.forking import DEFAULT
from resources.lab import new_lab
from resources.steps import builds, observations, sources


def main() -> None:
    names = [program.name for program in kernel_programs()[: len(FAMILIES)]]
    lab = new_lab()
    lab.llvm.measuring_plugin()
    steps = [sources.PROGRAMS, builds.BASELINES, builds.SITES, builds.FORKS, observations.MEASUREMENTS]
    with tempfile.TemporaryDirectory(prefix="forkwise-") as home:
        os.environ |= {"FORKWISE_HOME": home, "FORKWISE_CORPUS": ""}
        started = time.monotonic()
        for step in (*steps, observations.RAW_OBSERVATIONS, observations.filtering(Thresholds())):
            lab.run(step, names)
        minutes = (time.monotonic() - started) / 60
        forks = lab.store.tables.read("filtered_observations")
    loops = forks.filter(action=DEFAULT)
    kept = len(loops.filter(pl.col("dropped").is_null()))
    print(f"{len(loops)} loops with {len(forks) / len(loops):.1f} forks each in {minutes:.1f} minutes")
    print(f"{kept} passed the filters: {kept / minutes:.0f} a minute")
