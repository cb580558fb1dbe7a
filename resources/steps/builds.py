"""Stage 2: the baseline, counting and forked builds."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

import polars as pl

from compilers.llvm import plugins
from compilers.llvm.builds import Build, Variant
from compilers.llvm.features import loop_features
from compilers.llvm.plans import Plan, read_log
from compilers.timer import runtime, timings
from corpus.errors import ProgramError
from corpus.manifest import Workload
from learning.forking import SCOPES, Hotness, choose_scopes, forks_of
from learning.heuristics import HEURISTIC_OF_FORK, UNROLL
from resources.lab import Lab, Step
from resources.programs import Program
from resources.steps.sources import source_tree
from timing.machine import machine
from timing.workload import ChangedOutputError, runner
from warehouse.files import key_of

# Part of the key of every build and timing. Raise it when this file, the compiler's driver or the choice of forks
# changes what is measured. Hashing their text would throw hours of timings away for a reworded comment.
REVISION = 2
INSTRUMENTED_SLOWDOWN = 10


def new_build(lab: Lab, program: Program, variant: Variant, folder: Path) -> Build:
    return Build(lab.llvm.toolchain, lab.timer.cores, program.manifest, source_tree(lab, program), variant, folder)


def plain_build(lab: Lab, program: Program) -> Build:
    key = key_of(program.key, lab.llvm.toolchain.identity, REVISION)
    build = new_build(lab, program, Variant(), lab.store.artefacts.path("builds", key))
    lab.store.artefacts.ensure("builds", key, lambda _: build.make())
    return build


def instrumented_build(lab: Lab, program: Program, plan: Plan, units: set[str] | None = None) -> Build:
    """Only `units` are compiled, if given. The others have no planned site, so their plain objects serve."""
    key = key_of(program.key, _instruments(lab), plan)
    variant = Variant(
        "counting" if plan.mode == "count" else f"{plan.mode}-forked",
        [f"-fpass-plugin={lab.llvm.measuring_plugin()}", *(["-gline-tables-only"] if plan.mode == "count" else [])],
        [lab.timer.library(lab.llvm.toolchain)],
    )
    build = new_build(lab, program, variant, lab.store.artefacts.path("builds", key))

    def make(folder: Path) -> None:
        planned = replace(build, variant=replace(variant, env=plan.write(folder, build.tree.top)))
        planned.make(only=units, rest_from=plain_build(lab, program) if build.units() else None)

    lab.store.artefacts.ensure("builds", key, make)
    return build


def forked_builds(lab: Lab, program: Program) -> list[tuple[Plan, Build]]:
    """One build for each scope that has sites."""
    builds = []
    for scope in SCOPES:
        sites = lab.read("sites", program).filter(pl.col("scopes").list.contains(scope))
        if not sites.is_empty():
            rows = sites.select("site", "actions").rows()
            plan = Plan(
                scope, sites={site: forks_of(site, actions, scope, program.action_share) for site, actions in rows}
            )
            builds.append((plan, instrumented_build(lab, program, plan, set(sites["unit"]))))
    return builds


def expected_digest(lab: Lab, program: Program, workload: Workload) -> str:
    baselines = lab.read("baselines", program)
    if baselines.is_empty():
        raise ProgramError(f"{program.manifest.path}: has no baselines yet. Materialise that stage first.")
    return str(baselines.filter(workload=workload)["digest"].item())


def run_instrumented(
    lab: Lab, program: Program, build: Build, folder: Path, seed: int, patience: float = INSTRUMENTED_SLOWDOWN
) -> float:
    """Run the training workload with its timings going into `folder`, check its output, and return its seconds."""
    plain, expected = plain_build(lab, program), expected_digest(lab, program, "train")
    where = f"{program.manifest.path}: [run] train"
    with lab.timer.cores.one(), runner(program.manifest, plain.tree) as workload_runner:
        outcome = workload_runner.run(build.exe, "train", timings.environment(folder, seed), patience)
        if difference := workload_runner.difference(outcome, expected, plain.exe, "train"):
            raise ChangedOutputError(
                f"{where} in the {build.variant.label} build ({build.exe}) {difference}\n  The usual cause is undefined"
                " behaviour, which -fsanitize=address,undefined finds, or a flag that allows reordering floating point."
            )
    try:
        timings.read_timings(folder)
    except timings.TimingsError as error:
        raise ProgramError(f"{where}: {error}.") from error
    return outcome.finished.cpu_seconds


def _instruments(lab: Lab) -> object:
    return (
        lab.llvm.toolchain.identity,
        plugins.code_key("measure"),
        runtime.code_key(),
        lab.timer.monotonic_clock,
        REVISION,
    )


def _baselines(lab: Lab, program: Program) -> pl.DataFrame:
    build = plain_build(lab, program)
    workloads: list[Workload] = ["train"] if program.role == "synthetic" else ["train", "validate"]
    with lab.timer.cores.one(), runner(program.manifest, build.tree) as workload_runner:
        outcomes = {workload: workload_runner.reference(build.exe, workload) for workload in workloads}
    rows = [{"workload": w, "digest": o.digest, "seconds": o.finished.cpu_seconds} for w, o in outcomes.items()]
    return pl.DataFrame(rows).with_columns(code_bytes=build.code_bytes())


def _sites(lab: Lab, program: Program) -> pl.DataFrame:
    build = instrumented_build(lab, program, Plan("count", actions=list(HEURISTIC_OF_FORK)))
    logged = read_log(build.folder)
    records = {record["site"]: record for record in logged}
    # A file that is compiled twice with other macros has two loops under one id, whose timings would be mixed.
    for site in {record["site"] for record in logged if record != records[record["site"]]}:
        del records[site]
    if not records:
        return pl.DataFrame()
    for record in records.values():
        features = dict(zip(loop_features(), map(float, record["features"]), strict=True))
        record["features"] = list(features.values())
        record["instructions"], record["function_size"] = features["num_instr"], features["function_size"]
        record["wanted"] = record["function"].startswith(program.function_prefix)
        record["heuristics"] = sorted({UNROLL.name, *(HEURISTIC_OF_FORK[action] for action in record["actions"])})
        if not Path(record["file"]).is_absolute():
            record["file"] = os.path.relpath(build.tree.top / record["file"], build.tree.root)
    sites = pl.DataFrame(list(records.values()), infer_schema_length=None).with_columns(compiler=pl.lit("llvm"))
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        run_instrumented(lab, program, build, Path(scratch, "counts"), seed=0)
        counts = timings.read_timings(Path(scratch, "counts")).counts
    counted = sites.join(counts, on="site", how="left").with_columns(pl.col(counts.columns[1:]).fill_null(0))
    return choose_scopes(counted, program.manifest.learning.scope, Hotness())


def _forks(lab: Lab, program: Program) -> pl.DataFrame:
    nested = list(loop_features()).index("is_nested")
    sites = {site["site"]: site for site in lab.read("sites", program).filter(pl.col("skipped").is_null()).to_dicts()}
    rows = []
    for plan, build in forked_builds(lab, program):
        sizes = build.symbol_sizes("forkwise.")
        for (site, fork), applied in {(r["site"], r["fork"]): r["applied"] for r in read_log(build.folder)}.items():
            action, per_call = plan.sites[site][fork], plan.mode == "function" and sites[site]["features"][nested]
            rows.append(
                {"site": site, "scope": plan.mode, "fork": fork, "action": action, "applied": applied}
                | {"compiler": "llvm", "heuristic": HEURISTIC_OF_FORK.get(action, UNROLL.name)}
                | {"code_bytes": sizes.get(f"forkwise.{site}.{fork}")}
                | {"executions": sites[site]["invocations" if per_call else "iterations"]}
            )
    return pl.DataFrame(rows, infer_schema_length=None)


BASELINES = Step("baselines", (), lambda lab, _: (lab.llvm.toolchain.identity, machine(), REVISION), _baselines)
SITES = Step("sites", ("baselines",), lambda lab, _: (_instruments(lab), list(HEURISTIC_OF_FORK), Hotness()), _sites)
FORKS = Step("forks", ("sites",), lambda _, program: program.action_share, _forks)
