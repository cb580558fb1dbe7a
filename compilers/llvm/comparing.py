"""Times whole builds of one program against the plain one, each in many layouts of its functions."""

import random
from collections.abc import Mapping
from contextlib import ExitStack, nullcontext
from pathlib import Path

import polars as pl

from compilers.cc.builds import Variant
from compilers.llvm import branches, pgo
from compilers.llvm.builds import Build
from compilers.llvm.program_builds import ProgramBuilds
from compilers.native import shared_cache
from compilers.subject import INSTRUMENTED_SLOWDOWN, Candidate
from corpus.errors import ProgramError
from learning.branches.labels import counted_chance
from learning.heuristics import BRANCH
from learning.validation import BASELINE, CLANG_PGO, CONTROL, TRUE_WEIGHTS
from timing.cores import Cores
from timing.pool import Run, RunPool
from timing.process import in_parallel
from timing.timer import Comparison, Pair, Reference, Runs
from timing.workload import runner

_ADVICE = (
    "in a plain build that only had its functions in another order. Look for undefined behaviour, or a printed address."
)


def time_layouts(subject: ProgramBuilds, variants: Mapping[str, Variant], scratch: Path, chance: random.Random) -> Runs:
    timer, manifest = subject.timer, subject.program.manifest
    # The folders' names are of one length, in case a path ends up in the program.
    builds = {
        name: subject.new_build(variant, scratch / f"{index:02}")
        for index, (name, variant) in enumerate({BASELINE: Variant(), **variants}.items())
    }
    seconds = _compile_together(timer.cores, *builds.values())
    costs = {
        name: {"code_bytes": build.code_bytes(), "compile_seconds": spent}
        for (name, build), spent in zip(builds.items(), seconds, strict=True)
    }
    builds[CONTROL], costs[CONTROL] = builds[BASELINE], costs[BASELINE]
    exes = {name: build.layouts(chance.sample(range(1, 2**31), timer.layouts)) for name, build in builds.items()}

    def run(sides: list[str], layout: int) -> Pair:
        outcomes = pool.alone([Run(exes[side][layout], patience=2) for side in sides], "validate")
        return {side: (outcome, costs[side]) for side, outcome in zip(sides, outcomes, strict=True)}

    plain = subject.plain_build()
    with ExitStack() as cleanup:
        pool = RunPool(manifest, plain.tree, cleanup)
        # The stored baseline ran on one core, and threads may give another result on more.
        with timer.cores.all():
            first = pool.first.reference(plain.exe, "validate")
        reference = Reference(manifest, plain.tree, plain.exe, first.digest)
        comparison = Comparison(reference, list(exes), timer.layouts, timer.repeats, run, _ADVICE)
        with timer.cores.all(use="every" if first.finished.is_parallel else "alike"):
            return timer.time_pairs(comparison, pool.first, chance)


def profiled_builds(subject: ProgramBuilds) -> dict[str, Candidate]:
    """What real counts give in place of the branch model."""
    found = {TRUE_WEIGHTS: Candidate(BRANCH.name, subject.store.tables.key("branches", subject.program.name), _counted)}
    if pgo.is_available(subject.compiler.toolchain):
        found[CLANG_PGO] = Candidate(BRANCH.name, None, _profiled)
    return found


def _compile_together(cores: Cores, *builds: Build) -> list[float]:
    """Each build's compile time. A file is compiled in all ways in a row on one core, so all meet the same noise."""
    units = builds[0].units()

    def compile_all(step: int) -> list[float]:
        order = range(len(builds))[:: 1 if step % 2 else -1]
        with cores.one() if units else nullcontext():
            seconds = {index: builds[index].compile(step, units) for index in order}
        return [seconds[index] for index in range(len(builds))]

    for build in builds:
        build.folder.mkdir()
    steps = in_parallel(compile_all, range(Build.steps(units)))
    for build in builds:
        build.finish()
    return [sum(column) for column in zip(*steps, strict=True)]


def _counted(subject: ProgramBuilds, folder: Path) -> Variant:
    """The chances that the training workload counted, and nothing else of a profile."""
    counted = subject.read("branches").filter(pl.col("kind") != "entry").with_columns(chance=counted_chance())
    flags = [f"-fpass-plugin={subject.compiler.profiling_plugin()}"]
    return Variant(TRUE_WEIGHTS, flags, env=branches.chances_environment(counted, folder / "chances"))


def _profiled(subject: ProgramBuilds, folder: Path) -> Variant | None:
    build, manifest = subject.new_build(pgo.GENERATING, folder / "build"), subject.program.manifest
    build.folder.mkdir()
    build.make()
    with subject.timer.cores.one(), runner(manifest, build.tree) as workload:
        outcome = workload.run(build.exe, "train", pgo.environment(folder), INSTRUMENTED_SLOWDOWN)
    if not outcome.ok:
        where, finished = f"{manifest.path}: [run] train", outcome.finished
        raise ProgramError(f"{where} {finished.ending()} in the {build.variant.label} build.{finished.excerpt()}")
    profile = pgo.merged(subject.compiler.toolchain.profdata, shared_cache(), folder)
    return Variant("PGO", pgo.using_flags(profile)) if profile else None
