"""Stage 10: linked programs without forks, timed against plain clang."""

import random
import tempfile
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import polars as pl

from compilers.llvm.builds import Build, Variant
from compilers.machine import machine
from compilers.process import in_parallel
from compilers.workload import runner
from corpus.errors import ProgramError
from learning.validation import BASELINE, CANDIDATE, CONTROL, summarise
from resources.lab import Lab, Step
from resources.programs import Program
from resources.steps.builds import expected_digest, new_build, plain_build
from resources.steps.candidates import Candidate
from warehouse.files import code_of

# Raise it when this file changes what is measured; see builds.REVISION.
REVISION = 2
_PLAIN_SIDES = (BASELINE, CONTROL)

# What to try on a program, by the name that each gets in the warehouse.
Candidates = Callable[[Lab, Program], dict[str, Candidate]]


def validation_runs(candidates: Candidates) -> Step:
    def inputs(lab: Lab, program: Program) -> object:
        keys = {name: candidate.key for name, candidate in candidates(lab, program).items()}
        return keys, lab.timer.layouts, lab.timer.repeats, lab.timer.seed, REVISION

    def make(lab: Lab, program: Program) -> pl.DataFrame:
        found = candidates(lab, program)
        return pl.DataFrame(_race(lab, program, found) if found else [], infer_schema_length=None)

    return Step("validation_runs", ("baselines",), inputs, make)


def _race(lab: Lab, program: Program, candidates: Mapping[str, Candidate]) -> list[dict[str, Any]]:
    """All candidates meet one baseline and one control, whose runs are then listed under each of them."""
    chance, count = random.Random(f"{lab.timer.seed} {program.key}"), lab.timer.layouts
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        variants = {BASELINE: Variant()}
        for name, candidate in candidates.items():
            if variant := candidate.variant(Path(tempfile.mkdtemp(dir=scratch))):
                variants[name] = variant
        # The folders' names are of one length, in case a path ends up in the program.
        builds = {
            name: new_build(lab, program, variant, Path(scratch, f"{index:02}"))
            for index, (name, variant) in enumerate(variants.items())
        }
        seconds = _compile_together(lab, *builds.values())
        costs = {
            name: {"code_bytes": build.code_bytes(), "compile_seconds": spent}
            for (name, build), spent in zip(builds.items(), seconds, strict=True)
        }
        builds[CONTROL], costs[CONTROL] = builds[BASELINE], costs[BASELINE]
        exes = {name: build.layouts(chance.sample(range(1, 2**31), count)) for name, build in builds.items()}
        runs = _time(lab, program, exes, chance)
    origin = {"compiler": "llvm", "toolchain": lab.llvm.toolchain.name, "machine": machine()}
    rows = []
    for name in (name for name in candidates if name in variants):
        candidate = candidates[name]
        file = candidate.policy_file and str(candidate.policy_file)
        facts = origin | {"policy": name, "heuristic": candidate.heuristic, "policy_file": file}
        for built, side in ((BASELINE, BASELINE), (CONTROL, CONTROL), (name, CANDIDATE)):
            rows += [facts | costs[built] | run | {"side": side} for run in runs[built]]
    return rows


def _compile_together(lab: Lab, *builds: Build) -> list[float]:
    """Each build's compile time. A file is compiled in all ways in a row on one core, so all meet the same noise."""
    units = builds[0].units()

    def compile_all(step: int) -> list[float]:
        order = range(len(builds))[:: 1 if step % 2 else -1]
        with lab.timer.cores.one() if units else nullcontext():
            seconds = {index: builds[index].compile(step, units) for index in order}
        return [seconds[index] for index in range(len(builds))]

    for build in builds:
        build.folder.mkdir()
    steps = in_parallel(compile_all, range(Build.steps(units)))
    for build in builds:
        build.finish()
    return [sum(column) for column in zip(*steps, strict=True)]


def _time(
    lab: Lab, program: Program, exes: dict[str, list[Path]], chance: random.Random
) -> dict[str, list[dict[str, Any]]]:
    """Each layout's builds run close together, in a new order each time. One that gives a wrong result drops out."""
    plain, expected = plain_build(lab, program), expected_digest(lab, program, "validate")
    runs: dict[str, list[dict[str, Any]]] = {name: [] for name in exes}
    racing = list(exes)
    with lab.timer.cores.all(pin_to_one=True), runner(program.manifest, plain.tree) as workload:
        for layout in range(lab.timer.layouts):
            for repeat in range(lab.timer.repeats):
                for name in chance.sample(racing, len(racing)):
                    outcome = workload.run(exes[name][layout], "validate", patience=2)
                    difference = workload.difference(outcome, expected, plain.exe, "validate")
                    if difference and name in _PLAIN_SIDES:
                        raise ProgramError(
                            f"{program.manifest.path}: [run] validate {difference}\n  in a plain build that only had"
                            " its functions in another order. Look for undefined behaviour, or a printed address."
                        )
                    if difference:
                        racing.remove(name)
                    run: dict[str, Any] = {"layout": layout, "repeat": repeat, "difference": difference}
                    run["wall_seconds"] = outcome.finished.wall_seconds
                    timed = outcome.regions.items() or [(None, outcome.finished.cpu_seconds)]
                    runs[name] += [run | {"region": region, "seconds": seconds} for region, seconds in timed]
                if len(racing) == len(_PLAIN_SIDES):
                    return runs
    return runs


def _validations(lab: Lab, program: Program) -> pl.DataFrame:
    by_policy = lab.read("validation_runs", program).partition_by("policy")
    return pl.DataFrame([summarise(runs) for runs in by_policy if len(runs)], infer_schema_length=None)


VALIDATIONS = Step(
    "validations",
    ("validation_runs",),
    lambda *_: code_of("learning/validation.py", "learning/statistics.py"),
    _validations,
)
