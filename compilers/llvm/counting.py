"""How often each branch goes each way. The counts are exact, so they need no forks, repeats or filters."""

import tempfile
from pathlib import Path

import polars as pl

from compilers.cc.builds import Variant
from compilers.llvm import branches
from compilers.llvm.builds import Build
from compilers.llvm.features import KEEP_NAMES
from compilers.llvm.program_builds import ProgramBuilds
from compilers.timer import timings
from corpus.errors import ProgramError
from learning.heuristics import BRANCH
from timing.workload import runner

# The counting build is hardly optimised.
_SLOWDOWN = 50


def count_branches(builds: ProgramBuilds) -> pl.DataFrame:
    flags = [f"-fpass-plugin={builds.compiler.profiling_plugin()}", KEEP_NAMES]
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        folder, counts = Path(scratch, "build"), Path(scratch, "counts")
        folder.mkdir()
        variant = Variant("branch-counting", flags, [builds.timer_library()], branches.counting_environment(folder))
        build = builds.new_build(variant, folder)
        build.make()
        # Nothing was optimised, so nothing has a counter.
        if not any((folder / "log").iterdir()):
            return pl.DataFrame()
        if builds.program.role == "counted":
            _run_both_workloads(builds, build, counts)
        else:
            builds.run_instrumented(build, counts, seed=0, patience=_SLOWDOWN)
        try:
            found = branches.read_branches(folder, timings.read_timings(counts).counts)
        except timings.TimingsError as error:
            raise ProgramError(f"{builds.program.manifest.path}: [run]: {error}.") from error
    return found.with_columns(compiler=pl.lit(BRANCH.compiler), heuristic=pl.lit(BRANCH.name))


def _run_both_workloads(builds: ProgramBuilds, build: Build, counts: Path) -> None:
    """Such a program is never timed, so it has no plain build to compare with, and no input to keep unseen."""
    env, manifest = timings.environment(counts, seed=0), builds.program.manifest
    with builds.timer.cores.one(), runner(manifest, build.tree) as workloads:
        for workload in ("train", "validate"):
            if not (outcome := workloads.run(build.exe, workload, env, _SLOWDOWN)).ok:
                finished = outcome.finished
                raise ProgramError(
                    f"{manifest.path}: [run] {workload} {finished.ending()} in the {build.variant.label}"
                    f" build.{finished.excerpt()}"
                )
