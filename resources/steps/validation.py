"""Stage 10: whole programs without forks, timed against the plain compiler."""

import functools
import random
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from compilers.llvm.builds import Build, Variant
from corpus.errors import ProgramError
from learning.validation import BASELINE, CANDIDATE, CONTROL, summarise
from resources.backends import GRAAL
from resources.lab import Lab, Step
from resources.programs import Program
from resources.steps import jvm
from resources.steps.builds import expected_digest, new_build, plain_build
from resources.steps.candidates import Candidate
from resources.steps.sources import source_tree
from timing.machine import machine
from timing.paired import paired_rounds
from timing.pool import Run, RunPool
from timing.process import in_parallel
from timing.workload import Outcome, Runner, runner
from warehouse.files import code_of

# Raise it when this file changes what is measured; see builds.REVISION.
REVISION = 4
_PLAIN_SIDES = (BASELINE, CONTROL)
_UNSTABLE = {
    "llvm": "in a plain build that only had its functions in another order. Look for undefined behaviour, or a"
    " printed address.",
    "graal": "with Graal's own policies. Look for output that depends on timing, or on identity hash codes.",
}

# What to try on a program, by the name that each gets in the warehouse.
Candidates = Callable[[Lab, Program], dict[str, Candidate]]
# Each side's rows of `validation_runs`.
Runs = dict[str, list[dict[str, Any]]]
# Each side's outcome, and the costs of its code.
Pair = Mapping[str, tuple[Outcome, Mapping[str, float | None]]]


@dataclass(frozen=True)
class _Field:
    """`run` takes the sides in their order and the number of a pair. All must give the `expected` digest."""

    sides: list[str]
    pairs: int
    repeats: int
    plain: Path
    expected: str
    run: Callable[[list[str], int], Pair]


def validation_runs(candidates: Candidates) -> Step:
    def inputs(lab: Lab, program: Program) -> object:
        keys = {name: candidate.key for name, candidate in candidates(lab, program).items()}
        is_java = program.compiler == GRAAL.name
        amount = (lab.timer.jvm_pairs, jvm.REVISION) if is_java else (lab.timer.layouts, lab.timer.repeats)
        return keys, *amount, lab.timer.seed, REVISION

    def make(lab: Lab, program: Program) -> pl.DataFrame:
        if not (found := candidates(lab, program)):
            return pl.DataFrame()
        rows = lab.cluster.run(lab, program, functools.partial(_race, candidates=found), ["baselines", "branches"])
        return pl.DataFrame(rows, infer_schema_length=None)

    return Step("validation_runs", ("baselines",), inputs, make)


def _race(lab: Lab, program: Program, candidates: Mapping[str, Candidate]) -> list[dict[str, Any]]:
    """All candidates meet one baseline and one control, whose runs are then listed under each of them."""
    chance, is_java = random.Random(f"{lab.timer.seed} {program.key}"), program.compiler == GRAAL.name
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        found = {
            name: entry.variant(lab, program, Path(tempfile.mkdtemp(dir=scratch))) for name, entry in candidates.items()
        }
        variants = {name: variant for name, variant in found.items() if variant}
        if is_java:
            runs = _race_jvms(lab, program, variants, chance)
        else:
            runs = _race_layouts(lab, program, variants, Path(scratch), chance)
    toolchain = (lab.graal if is_java else lab.llvm).toolchain.name
    rows = []
    for name in variants:
        file = candidates[name].policy_file
        facts = {"compiler": program.compiler, "toolchain": toolchain, "machine": machine(), "policy": name}
        facts |= {"heuristic": candidates[name].heuristic}
        for built, side in ((BASELINE, BASELINE), (CONTROL, CONTROL), (name, CANDIDATE)):
            rows += [facts | run | {"side": side, "policy_file": file and str(file)} for run in runs[built]]
    return rows


def _race_layouts(
    lab: Lab, program: Program, variants: Mapping[str, Variant], scratch: Path, chance: random.Random
) -> Runs:
    # The folders' names are of one length, in case a path ends up in the program.
    builds = {
        name: new_build(lab, program, variant, scratch / f"{index:02}")
        for index, (name, variant) in enumerate({BASELINE: Variant(), **variants}.items())
    }
    seconds = _compile_together(lab, *builds.values())
    costs = {
        name: {"code_bytes": build.code_bytes(), "compile_seconds": spent}
        for (name, build), spent in zip(builds.items(), seconds, strict=True)
    }
    builds[CONTROL], costs[CONTROL] = builds[BASELINE], costs[BASELINE]
    exes = {name: build.layouts(chance.sample(range(1, 2**31), lab.timer.layouts)) for name, build in builds.items()}

    def run(sides: list[str], layout: int) -> Pair:
        outcomes = pool.alone([Run(exes[side][layout], patience=2) for side in sides], "validate")
        return {side: (outcome, costs[side]) for side, outcome in zip(sides, outcomes, strict=True)}

    plain = plain_build(lab, program)
    with ExitStack() as cleanup:
        pool = RunPool(program.manifest, plain.tree, cleanup)
        # The stored baseline ran on one core, and threads may give another result on more.
        with lab.timer.cores.all():
            reference = pool.first.reference(plain.exe, "validate")
        field = _Field(list(exes), lab.timer.layouts, lab.timer.repeats, plain.exe, reference.digest, run)
        with lab.timer.cores.all(use="every" if reference.finished.is_parallel else "alike"):
            return _time(program, pool.first, field, chance)


def _race_jvms(lab: Lab, program: Program, variants: Mapping[str, Variant], chance: random.Random) -> Runs:
    """The baseline runs through the plug-in too, without a model, so that all sides warm up alike."""
    flags = dict.fromkeys(_PLAIN_SIDES, lab.graal.flags()) | {name: v.flags for name, v in variants.items()}
    exes = {side: jvm.executable(lab, program, words) for side, words in flags.items()}

    def run(sides: list[str], pair: int) -> Pair:
        ran = jvm.run_together(lab, program, {side: exes[side] for side in sides}, chance, "validate")
        unknown = dict.fromkeys(("code_bytes", "compile_seconds"))
        return {side: (outcome, log.costs() if log else unknown) for side, (outcome, log) in ran.items()}

    stock, expected = jvm.stock_executable(lab, program), expected_digest(lab, program, "validate")
    field = _Field(list(exes), lab.timer.jvm_pairs, 1, stock, expected, run)
    # Most of a run is warming up, so each core has a race of its own.
    with lab.timer.cores.one(), runner(program.manifest, source_tree(lab, program)) as workload:
        return _time(program, workload, field, chance)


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


def _time(program: Program, workload: Runner, field: _Field, chance: random.Random) -> Runs:
    def run(order: list[str], number: int) -> list[list[dict[str, Any]]]:
        layout, repeat = divmod(number, field.repeats)
        pair = field.run(order, layout)
        return [rows(name, pair[name][0], {**pair[name][1], "layout": layout, "repeat": repeat}) for name in order]

    def rows(name: str, outcome: Outcome, facts: dict[str, Any]) -> list[dict[str, Any]]:
        difference = workload.difference(outcome, field.expected, field.plain, "validate")
        if difference and name in _PLAIN_SIDES:
            raise ProgramError(f"{program.manifest.path}: [run] validate {difference}\n  {_UNSTABLE[program.compiler]}")
        facts |= {"difference": difference, "wall_seconds": outcome.finished.wall_seconds}
        timed = outcome.regions.items() or [(None, outcome.seconds)]
        return [facts | {"region": region, "seconds": seconds} for region, seconds in timed]

    def is_wrong(found: list[dict[str, Any]]) -> bool:
        return bool(found[0]["difference"])

    runs: Runs = {name: [] for name in field.sides}
    for results in paired_rounds(field.sides, run, field.pairs * field.repeats, chance, is_wrong):
        for name, found in results.items():
            runs[name] += found
        if sum(not is_wrong(found) for found in results.values()) == len(_PLAIN_SIDES):
            break
    return runs


def _validations(lab: Lab, program: Program) -> pl.DataFrame:
    by_policy = lab.read("validation_runs", program).partition_by("policy")
    return pl.DataFrame([summarise(runs) for runs in by_policy if len(runs)], infer_schema_length=None)


VALIDATIONS = Step(
    "validations",
    ("validation_runs",),
    lambda *_: code_of("learning/validation.py", "learning/statistics.py", "learning/verdict.py"),
    _validations,
)
