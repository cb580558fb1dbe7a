"""Stages 2 to 4 in Graal. A JIT builds as it runs, so the first forked run is what gives the sites and their forks."""

import functools
import random
import tempfile
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from compilers.graal import plugin
from compilers.graal.builds import JavaBuild
from compilers.graal.log import Log, read_log, ticks_per_nanosecond
from compilers.graal.turns import take_turns
from compilers.timer import timings
from corpus.errors import ProgramError
from corpus.manifest import Workload
from learning.forking import DEFAULT
from resources.lab import Lab, Step
from resources.programs import Program
from resources.steps.builds import INSTRUMENTED_SLOWDOWN, expected_digest
from resources.steps.sources import source_tree
from timing.machine import machine
from timing.workload import ChangedOutputError, Outcome, runner
from warehouse.files import key_of

# Raise it when this file or compilers/graal/builds.py changes what is measured; see builds.REVISION.
REVISION = 2
_SCOPE = "function"


def java_build(lab: Lab, program: Program) -> JavaBuild:
    key = key_of(program.key, lab.graal.toolchain.identity, REVISION)
    folder = lab.store.artefacts.path("builds", key)
    build = JavaBuild(lab.graal.toolchain, program.manifest, source_tree(lab, program), folder)
    lab.store.artefacts.ensure("builds", key, lambda _: build.make(lab.timer.cores))
    return build


def executable(lab: Lab, program: Program, flags: Sequence[str]) -> Path:
    build = java_build(lab, program)
    key = key_of(build.folder, build.toolchain.home, flags)
    return lab.store.artefacts.ensure("builds", key, lambda folder: build.write_script(flags, folder / "run")) / "run"


def stock_executable(lab: Lab, program: Program) -> Path:
    """The output that all others must give comes from a JVM that does not compile through the plug-in."""
    return executable(lab, program, plugin.module_flags(lab.graal.plugin()))


def checked_log(program: Program, folder: Path) -> Log:
    """Every run must prove that the plug-in was active."""
    try:
        return read_log(folder)
    except timings.TimingsError as error:
        raise ProgramError(f"{program.manifest.path}: [run]: {error}.") from error


def run_together(
    lab: Lab, program: Program, exes: Mapping[str, Path], chance: random.Random, name: Workload
) -> dict[str, tuple[Outcome, Log | None]]:
    """One run of that workload for each side, with its log if it succeeded."""
    tree = source_tree(lab, program)

    def run(exe: Path, turns: Mapping[str, str]) -> tuple[Outcome, Log | None]:
        with runner(program.manifest, tree) as workload, tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
            env = {**timings.environment(log := Path(scratch, "log"), 0), **turns}
            # Its time-out also runs while it waits for the others.
            outcome = workload.run(exe, name, env, INSTRUMENTED_SLOWDOWN * len(exes))
            return outcome, checked_log(program, log) if outcome.ok else None

    return take_turns({side: functools.partial(run, exe) for side, exe in exes.items()}, chance)


def _baselines(lab: Lab, program: Program) -> pl.DataFrame:
    exe = stock_executable(lab, program)
    workloads: list[Workload] = ["train", "validate"] if program.validated else ["train"]
    with lab.timer.cores.one(), runner(program.manifest, source_tree(lab, program)) as workload_runner:
        outcomes = {workload: workload_runner.reference(exe, workload) for workload in workloads}
    rows = [{"workload": w, "digest": o.digest, "seconds": o.seconds} for w, o in outcomes.items()]
    return pl.DataFrame(rows).with_columns(code_bytes=None)


def _forked_run(lab: Lab, program: Program, run: int) -> Path:
    """The folder with the plug-in's log of one run."""
    seed, where = lab.timer.seed * 1000 + run, f"{program.manifest.path}: [run] train"

    def measure(folder: Path) -> None:
        exe = executable(lab, program, [*lab.graal.flags(), *plugin.forking_flags(methods=program.function_prefix)])
        stock, expected = stock_executable(lab, program), expected_digest(lab, program, "train")
        with lab.timer.cores.one(), runner(program.manifest, source_tree(lab, program)) as workload:
            outcome = workload.run(exe, "train", timings.environment(folder / "timings", seed), INSTRUMENTED_SLOWDOWN)
            if difference := workload.difference(outcome, expected, stock, "train"):
                raise ChangedOutputError(
                    f"{where} with forks ({exe}) {difference}\n  Output that depends on timing, on threads or on"
                    " identity hash codes is the usual cause."
                )
        checked_log(program, folder / "timings")
        (folder / "seconds").write_text(str(outcome.finished.cpu_seconds))

    return lab.store.artefacts.ensure("timings", key_of(program.key, _instruments(lab, program), seed), measure)


def _log(lab: Lab, program: Program, run: int) -> Log:
    return checked_log(program, _forked_run(lab, program, run) / "timings")


def _instruments(lab: Lab, program: Program) -> object:
    return lab.graal.toolchain.identity, plugin.code_key(), machine(), lab.timer.seed, program.function_prefix, REVISION


def _first_run(lab: Lab, program: Program) -> pl.DataFrame:
    return pl.DataFrame({"artefact": [_forked_run(lab, program, 0).name]})


def _sites(lab: Lab, program: Program) -> pl.DataFrame:
    lab.cluster.run(lab, program, _first_run, ["baselines"])
    return _log(lab, program, 0).sites.with_columns(
        compiler=pl.lit("graal"),
        unit="function",
        heuristics=pl.concat_list("heuristic"),
        entries="calls",
        invocations="calls",
        iterations=(pl.col("calls") * pl.col("frequency")).clip(upper_bound=1e18),
        scopes=pl.lit([_SCOPE]),
        skipped=None,
    )


def _forks(lab: Lab, program: Program) -> pl.DataFrame:
    forks = _log(lab, program, 0).forks
    return forks.with_columns(compiler=pl.lit("graal"), scope=pl.lit(_SCOPE), code_bytes=None, executions="calls")


def _measurements(lab: Lab, program: Program) -> pl.DataFrame:
    rows = []
    for run in range(lab.timer.jvm_runs):
        seconds = _forked_run(lab, program, run) / "seconds"
        finished = datetime.fromtimestamp(seconds.stat().st_mtime, UTC).replace(tzinfo=None)
        row = {"scope": _SCOPE, "run": run, "artefact": seconds.parent.name, "measured_at": finished}
        rows.append(row | {"seconds": float(seconds.read_text())})
    return pl.DataFrame(rows)


def _raw_observations(lab: Lab, program: Program) -> pl.DataFrame:
    known, frames = lab.read("forks", program), []
    own = known.filter(action=DEFAULT).select("site", own="applied")
    for run, when in lab.read("measurements", program)["run", "measured_at"].rows():
        log = _log(lab, program, run)
        # With another profile Graal may choose otherwise, and then the gains are over another default.
        forks = log.forks.join(own, on=["site", "own"], how="semi")
        cost_ns = pl.when(pl.col("samples") > 0).then(pl.col("ticks") / pl.col("samples") / ticks_per_nanosecond())
        frames.append(
            known.drop("applied")
            .join(forks.drop("heuristic", "fork"), on=["site", "action"])
            .with_columns(run=run, iterations="samples", cost_ns=cost_ns, measured_at=when)
            .with_columns(probe_ticks=pl.lit(log.probe_ticks, pl.Float64))
        )
    flags = " ".join(program.manifest.build.jvm_flags)
    return pl.concat(frames).with_columns(
        toolchain=pl.lit(lab.graal.toolchain.name), flags=pl.lit(flags), machine=pl.lit(machine())
    )


def _compilations(lab: Lab, program: Program) -> pl.DataFrame:
    runs = lab.read("measurements", program)["run"]
    every = pl.concat(_log(lab, program, run).compilations.with_columns(run=run) for run in runs)
    return every.filter(in_jdk=0).with_columns(
        compiler=pl.lit("graal"), installed_bytes="code_bytes", seconds=pl.col("nanoseconds") / 1e9
    )


BASELINES = Step("baselines", (), lambda lab, _: (lab.graal.toolchain.identity, machine(), REVISION), _baselines)
SITES = Step("sites", ("baselines",), _instruments, _sites)
FORKS = Step("forks", ("sites",), lambda *_: None, _forks)
MEASUREMENTS = Step("measurements", ("forks",), lambda lab, _: lab.timer.jvm_runs, _measurements)
RAW_OBSERVATIONS = Step("raw_observations", ("forks", "measurements"), lambda *_: None, _raw_observations)
COMPILATIONS = Step("compilations", ("measurements",), lambda *_: None, _compilations, skips=("llvm",))
