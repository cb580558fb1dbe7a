"""What adding a program costs in a small and in a large warehouse, and the memory of training on the large one.

The large one holds copies of one measured program of kernels, under other names. They serve only this benchmark.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

from compilers.llvm.compiler import COMPILER as LLVM
from corpus.kernels import kernel_programs, write_program
from corpus.program import load_program
from forkwise import ROOT
from forkwise.output import print_table
from timing import process
from workflows.chain.running import data_version
from workflows.chain.stages import MEASURING
from workflows.nightly.measuring import measure
from workflows.subjects import plain_subjects

_SIZES = (10_000, 10_000_000)
_PROGRAM_ROWS, _ADDED = 50_000, 5
_DAGSTER = (sys.executable, "-m", "dagster", "asset", "materialize", "-m", "pipelines.definitions")


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        original = _measured(Path(scratch, "original"))
        homes = [_filled(Path(scratch, str(size)), original, size) for size in _SIZES]
        # The first also checks the rows that were copied in. The homes take turns, so that both meet the same noise.
        added = [[_add(home, number) for home in homes] for number in range(1 + _ADDED)][1:]
        rows = [
            [
                _observations(home),
                statistics.median(run.wall_seconds for run in runs),
                max(run.peak_bytes for run in runs) / 1e9,
            ]
            for home, runs in zip(homes, zip(*added, strict=True), strict=True)
        ]
        print_table(["observations", "seconds to add a program", "peak GB"], rows)
        config = json.dumps({"ops": {"models": {"config": {"folds": 2}}}})
        training = _run(homes[-1], "--select", "models", "--config-json", config)
        print(
            f"Training with two folds: {training.wall_seconds:.0f} s, {training.peak_bytes / 1e9:.1f} GB at the peak."
        )


def _enter(home: Path) -> None:
    (home / "corpus").mkdir(parents=True, exist_ok=True)
    os.environ |= {
        "FORKWISE_HOME": str(home),
        "FORKWISE_CORPUS": str(home / "corpus"),
        "DAGSTER_DISABLE_TELEMETRY": "1",
    }


def _measured(home: Path) -> dict[str, pl.DataFrame]:
    _enter(home)
    (folder := home / "corpus" / "kernels").mkdir()
    write_program(kernel_programs()[0], folder)
    subjects = plain_subjects()
    if failed := measure(subjects, LLVM, [], 0).failed:
        raise SystemExit(f"error: {failed}")
    return {stage.table: subjects.store.tables.read(stage.table) for stage in MEASURING}


def _filled(home: Path, original: dict[str, pl.DataFrame], size: int) -> Path:
    _enter(home)
    subjects, sites = plain_subjects(), original["raw_observations"]["site"].n_unique()
    wanted = min(size, _PROGRAM_ROWS) * sites // len(original["raw_observations"])
    busy = original["raw_observations"]["site"].unique().sort()
    for number in range(max(1, size // _PROGRAM_ROWS)):
        (folder := home / "corpus" / (name := f"copy{number}")).mkdir()
        (folder / "main.c").touch()
        workloads = '[run]\ntrain = "{exe}"\nvalidate = "{exe}"\n[learning]\nrole = "synthetic"\n'
        (folder / "program.toml").write_text(f'name = "{name}"\n[build]\nsources = "main.c"\n{workloads}')
        program, names = (
            load_program(folder / "program.toml"),
            [f"{number:04x}{index:012x}"[::-1] for index in range(wanted + 1)],
        )
        copies = pl.DataFrame({"site": busy.gather([index % sites for index in range(wanted + 1)]), "copy": names})
        for stage in (stage for stage in MEASURING if stage.applies(subjects.of(program))):
            rows = original[stage.table].with_columns(
                program=pl.lit(name), group=pl.lit(name), source_key=pl.lit(program.key)
            )
            if "site" in rows.columns:
                rows = rows.join(copies, on="site").with_columns(site="copy")
            subjects.store.tables.write(stage.table, name, data_version(stage, subjects.of(program)), rows)
    return home


def _add(home: Path, number: int) -> process.Finished:
    """A real program, through every asset up to its features and their checks."""
    folder = shutil.copytree(ROOT / "tests" / "tiny_corpus" / "sums", home / "corpus" / (name := f"added{number}"))
    (folder / "program.toml").write_text((folder / "program.toml").read_text().replace('"sums"', f'"{name}"'))
    return _run(home, "--select", "*features,branch_counts", "--partition", name)


def _run(home: Path, *words: str) -> process.Finished:
    _enter(home)
    if not (done := process.run([*_DAGSTER, *words], cwd=ROOT, timeout=7200)).ok:
        raise SystemExit(f"error: Dagster {done.ending()}.{done.excerpt()}")
    return done


def _observations(home: Path) -> int:
    _enter(home)
    command = [sys.executable, "-m", "forkwise", "sql", "--json", "SELECT count(*) AS n FROM observations"]
    return int(json.loads(subprocess.check_output(command))[0]["n"])
