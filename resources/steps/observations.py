"""Stages 3 to 6: forked runs, and the observations and features that come from them."""

import shlex
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from compilers.llvm.builds import Build
from compilers.timer.timings import read_timings
from learning.costs import fork_costs
from learning.filtering import Thresholds, filter_observations
from resources.backends import BACKENDS
from resources.lab import Lab, Step
from resources.programs import Program
from resources.steps.builds import forked_builds, run_instrumented
from timing.machine import machine
from warehouse.files import code_of, key_of


def _timed_run(lab: Lab, program: Program, build: Build, run: int) -> Path:
    """The folder with the timer's files of one run, which is kept so that observations can be derived again."""
    seed = lab.timer.seed * 1000 + run

    def measure(folder: Path) -> None:
        (folder / "seconds").write_text(str(run_instrumented(lab, program, build, folder / "timings", seed)))

    return lab.store.artefacts.ensure("timings", key_of(build.folder.name, machine(), seed), measure)


def _runs(lab: Lab, program: Program) -> int:
    return lab.timer.kernel_runs if program.role == "synthetic" else lab.timer.forked_runs


def _measurements(lab: Lab, program: Program) -> pl.DataFrame:
    rows = []
    for plan, build in forked_builds(lab, program):
        for run in range(_runs(lab, program)):
            folder = _timed_run(lab, program, build, run)
            finished = datetime.fromtimestamp((folder / "seconds").stat().st_mtime, UTC).replace(tzinfo=None)
            row = {"scope": plan.mode, "run": run, "artefact": folder.name, "measured_at": finished}
            rows.append(row | {"seconds": float((folder / "seconds").read_text())})
    return pl.DataFrame(rows)


def _raw_observations(lab: Lab, program: Program) -> pl.DataFrame:
    forks, frames = lab.read("forks", program), []
    for scope, run, artefact, when in lab.read("measurements", program)[
        "scope", "run", "artefact", "measured_at"
    ].rows():
        folder = lab.store.artefacts.path("timings", artefact)
        if not lab.store.artefacts.has("timings", artefact):
            build = next(build for plan, build in forked_builds(lab, program) if plan.mode == scope)
            folder = _timed_run(lab, program, build, run)
        timings = read_timings(folder / "timings")
        costs = fork_costs(timings.cells, forks.filter(scope=scope))
        cost_ns = pl.col("cost") / timings.ticks_per_ns
        frames.append(costs.with_columns(run=run, cost_ns=cost_ns, probe_ticks=timings.probe_ticks, measured_at=when))
    if not frames:
        return pl.DataFrame()
    return pl.concat(frames).with_columns(
        toolchain=pl.lit(lab.llvm.toolchain.name),
        flags=pl.lit(shlex.join(program.manifest.build.flags)),
        machine=pl.lit(machine()),
    )


def filtering(thresholds: Thresholds) -> Step:
    return Step(
        "filtered_observations",
        ("raw_observations",),
        lambda *_: (thresholds, code_of("learning/filtering.py")),
        lambda lab, program: filter_observations(lab.read("raw_observations", program), thresholds),
    )


def _features(lab: Lab, program: Program) -> pl.DataFrame:
    kept = lab.read("filtered_observations", program).filter(pl.col("dropped").is_null())["site"]
    backend = BACKENDS[program.compiler]
    shared = pl.col("skipped").eq_missing("driver") | pl.any_horizontal(
        pl.col("file").str.starts_with(start) for start in backend.shared_code
    )
    sites = lab.read("sites", program).filter(~shared)
    names = pl.lit(list(backend.features()))
    return sites.select("site", "features", names=names, measured=pl.col("site").is_in(kept.implode()))


MEASUREMENTS = Step(
    "measurements", ("forks",), lambda lab, program: (_runs(lab, program), lab.timer.seed), _measurements
)
RAW_OBSERVATIONS = Step(
    "raw_observations", ("forks", "measurements"), lambda *_: code_of("learning/costs.py"), _raw_observations
)
FEATURES = Step("features", ("sites", "filtered_observations"), lambda *_: None, _features)
