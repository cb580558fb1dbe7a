"""How often each branch goes each way. The counts are exact, so they need no forks, repeats or filters."""

import tempfile
from pathlib import Path

import polars as pl

from compilers.llvm import branches, plugins
from compilers.llvm.builds import Build, Variant
from compilers.llvm.features import KEEP_NAMES
from compilers.timer import runtime, timings
from corpus.errors import ProgramError
from learning.heuristics import BRANCH
from resources.lab import Lab, Step, on_cluster
from resources.programs import Program
from resources.steps.builds import new_build, run_instrumented
from timing.workload import runner

# Raise it when this file changes what is counted; see builds.REVISION.
REVISION = 1
# The counting build is hardly optimised.
_SLOWDOWN = 50


def _count(lab: Lab, program: Program) -> pl.DataFrame:
    flags = [f"-fpass-plugin={lab.llvm.profiling_plugin()}", KEEP_NAMES]
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        folder, counts = Path(scratch, "build"), Path(scratch, "counts")
        folder.mkdir()
        libraries = [lab.timer.library(lab.llvm.toolchain)]
        variant = Variant("branch-counting", flags, libraries, branches.counting_environment(folder))
        build = new_build(lab, program, variant, folder)
        build.make()
        # Nothing was optimised, so nothing has a counter.
        if not any((folder / "log").iterdir()):
            return pl.DataFrame()
        if program.role == "counted":
            _run_both_workloads(lab, program, build, counts)
        else:
            run_instrumented(lab, program, build, counts, seed=0, patience=_SLOWDOWN)
        try:
            found = branches.read_branches(folder, timings.read_timings(counts).counts)
        except timings.TimingsError as error:
            raise ProgramError(f"{program.manifest.path}: [run]: {error}.") from error
    return found.with_columns(compiler=pl.lit(BRANCH.compiler), heuristic=pl.lit(BRANCH.name))


def _run_both_workloads(lab: Lab, program: Program, build: Build, counts: Path) -> None:
    """Such a program is never timed, so it has no plain build to compare with, and no input to keep unseen."""
    env = timings.environment(counts, seed=0)
    with lab.timer.cores.one(), runner(program.manifest, build.tree) as workloads:
        for workload in ("train", "validate"):
            if not (outcome := workloads.run(build.exe, workload, env, _SLOWDOWN)).ok:
                finished = outcome.finished
                raise ProgramError(
                    f"{program.manifest.path}: [run] {workload} {finished.ending()} in the {build.variant.label}"
                    f" build.{finished.excerpt()}"
                )


def _inputs(lab: Lab, program: Program) -> object:
    return lab.llvm.toolchain.identity, plugins.code_key("profile"), runtime.code_key(), REVISION


BRANCHES = on_cluster(Step("branches", (), _inputs, _count, skips=("synthetic", "test", "graal")))
