"""Stage 10: linked programs without forks, timed against plain clang."""

import random
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import polars as pl

from compilers.llvm.builds import Build, Variant
from compilers.llvm.policy import POLICY_FILE, PolicyModel, plugin_flags, policy_key, read_policy, write_policy
from compilers.machine import machine
from compilers.process import in_parallel
from compilers.workload import runner
from corpus.errors import ProgramError
from learning.evaluation import best_constant
from learning.heuristics import UNROLL
from learning.training import FINAL
from learning.validation import BASELINE, CANDIDATE, CONTROL, summarise
from resources.lab import Lab, Step
from resources.programs import Program
from resources.steps.builds import expected_digest, new_build, plain_build
from warehouse.files import code_of, key_of

# Raise it when this file changes what is measured; see builds.REVISION.
REVISION = 1
HELD_OUT = "held-out model"

# The policy files to try on a program, by the name that each gets in the warehouse.
Policies = Callable[[Lab, Program], dict[str, Path]]


def held_out_policies(lab: Lab, program: Program) -> dict[str, Path]:
    """The model that never saw the program. A test set also meets the constant action that suits it best."""
    if program.role == "synthetic":
        return {}
    plugins = lab.store.tables.read("plugins")
    if plugins.is_empty():
        raise ProgramError("there are no plugins yet. Materialise that stage first.")
    group = program.manifest.learning.group
    unseen = plugins.filter(pl.col("held_out").list.contains(group))
    # Only a test set, or a program that came after training, may meet the final model.
    if unseen.is_empty() and program.name in lab.store.tables.read("evaluations").filter(role="train")["program"]:
        raise ProgramError(f"{program.manifest.path}: no model held out its group {group!r}. Train again first.")
    policies = {HELD_OUT: Path((unseen if len(unseen) else plugins.filter(fold=FINAL))["policy"][0])}
    if program.role == "test":
        own = lab.store.tables.read("evaluations").filter(program=program.name, heuristic=UNROLL.name)
        if action := best_constant(own):
            policies[f"always {action}"] = constant_policy(lab, action)
    return policies


def constant_policy(lab: Lab, action: str) -> Path:
    def write(folder: Path) -> None:
        write_policy(folder / POLICY_FILE, [PolicyModel(UNROLL.name, [action], 0.0)])

    return lab.store.artefacts.ensure("policies", key_of("always", action), write) / POLICY_FILE


def validation_runs(policies: Policies) -> Step:
    def inputs(lab: Lab, program: Program) -> object:
        keys = {name: policy_key(path) for name, path in policies(lab, program).items()}
        return keys, lab.timer.layouts, lab.timer.repeats, lab.timer.seed, REVISION

    def make(lab: Lab, program: Program) -> pl.DataFrame:
        rows = [
            row | {"policy": name} for name, path in policies(lab, program).items() for row in _race(lab, program, path)
        ]
        return pl.DataFrame(rows, infer_schema_length=None)

    return Step("validation_runs", ("baselines",), inputs, make)


def _race(lab: Lab, program: Program, policy: Path) -> list[dict[str, Any]]:
    chance, count = random.Random(f"{lab.timer.seed} {program.key}"), lab.timer.layouts
    facts = {"compiler": "llvm", "toolchain": lab.llvm.toolchain.name, "machine": machine()}
    facts["policy_file"] = str(policy.resolve())
    facts["heuristic"] = "+".join(model.heuristic for model in read_policy(policy)) or UNROLL.name
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        # The folders' names are of one length, in case a path ends up in the program.
        plain = new_build(lab, program, Variant(), Path(scratch, "a"))
        changed = new_build(
            lab, program, Variant("model", plugin_flags(lab.llvm.policy_plugin(policy))), Path(scratch, "b")
        )
        seconds = _compile_in_pairs(lab, plain, changed)
        exes, costs = {}, {}
        for side, build in ((BASELINE, plain), (CONTROL, plain), (CANDIDATE, changed)):
            costs[side] = {"code_bytes": build.code_bytes(), "compile_seconds": seconds[build is changed]}
            exes[side] = build.layouts(chance.sample(range(1, 2**31), count))
        return [facts | costs[row["side"]] | row for row in _time(lab, program, exes, chance)]


def _compile_in_pairs(lab: Lab, *builds: Build) -> list[float]:
    """Each build's compile time. A file is compiled both ways in a row on one core, so both meet the same noise."""
    units = builds[0].units()

    def compile_both(step: int) -> list[float]:
        order = range(len(builds))[:: 1 if step % 2 else -1]
        with lab.timer.cores.one() if units else nullcontext():
            seconds = {index: builds[index].compile(step, units) for index in order}
        return [seconds[index] for index in range(len(builds))]

    for build in builds:
        build.folder.mkdir()
    steps = in_parallel(compile_both, range(Build.steps(units)))
    for build in builds:
        build.finish()
    return [sum(column) for column in zip(*steps, strict=True)]


def _time(lab: Lab, program: Program, exes: dict[str, list[Path]], chance: random.Random) -> list[dict[str, Any]]:
    """Each layout's sides run close together, in a new order each time."""
    plain, expected = plain_build(lab, program), expected_digest(lab, program, "validate")
    rows: list[dict[str, Any]] = []
    with lab.timer.cores.all(pin_to_one=True), runner(program.manifest, plain.tree) as workload:
        for layout in range(lab.timer.layouts):
            for repeat in range(lab.timer.repeats):
                for side in chance.sample(list(exes), len(exes)):
                    outcome = workload.run(exes[side][layout], "validate", patience=2)
                    difference = workload.difference(outcome, expected, plain.exe, "validate")
                    if difference and side != CANDIDATE:
                        raise ProgramError(
                            f"{program.manifest.path}: [run] validate {difference}\n  in a plain build that only had"
                            " its functions in another order. Look for undefined behaviour, or a printed address."
                        )
                    run = {"side": side, "layout": layout, "repeat": repeat, "difference": difference}
                    run["wall_seconds"] = outcome.finished.wall_seconds
                    timed = outcome.regions.items() or [(None, outcome.finished.cpu_seconds)]
                    rows += [run | {"region": region, "seconds": seconds} for region, seconds in timed]
            if any(row["difference"] for row in rows):
                break
    return rows


def _validations(lab: Lab, program: Program) -> pl.DataFrame:
    by_policy = lab.read("validation_runs", program).partition_by("policy")
    return pl.DataFrame([summarise(runs) for runs in by_policy if len(runs)], infer_schema_length=None)


VALIDATIONS = Step(
    "validations",
    ("validation_runs",),
    lambda *_: code_of("learning/validation.py", "learning/statistics.py"),
    _validations,
)
