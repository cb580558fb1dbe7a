"""The chain's stages for a Java program. A JIT builds as it runs, so the first forked run gives the sites and forks."""

import functools
import random
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from compilers.graal import plugin
from compilers.graal.builds import JavaBuild
from compilers.graal.compiler import GraalCompiler
from compilers.graal.log import Log, read_log, ticks_per_nanosecond
from compilers.graal.turns import take_turns
from compilers.interface import Networks
from compilers.subject import INSTRUMENTED_SLOWDOWN, Subject, measurement_row
from compilers.timer import timings
from corpus.errors import ProgramError
from corpus.manifest import Workload
from learning.forking import DEFAULT
from learning.validation import BASELINE, CONTROL
from timing.machine import machine
from timing.outcome import Outcome
from timing.timer import Comparison, Pair, Reference, Runs
from timing.workload import runner
from warehouse.files import key_of
from warehouse.revisions import revision

_SCOPE = "function"
# A real program has few very hot loops. With these, Graal compiles after a tenth of its usual counts.
_MORE_LOOPS = (
    "-Dforkwise.loops=8",
    "-XX:Tier4InvocationThreshold=500",
    "-XX:Tier4MinInvocationThreshold=60",
    "-XX:Tier4CompileThreshold=1500",
)
# The methods that this adds need more calls of main for their samples.
_MORE_CALLS = 2
_FORKED_ADVICE = "Output that depends on timing, on threads or on identity hash codes is the usual cause."
_PLAIN_ADVICE = "with Graal's own policies. Look for output that depends on timing, or on identity hash codes."


class GraalSubject(Subject[GraalCompiler]):
    def inputs(self, table: str) -> object:
        match table:
            case "baselines":
                return self.compiler.toolchain.identity, machine(), revision("graal-forks")
            case "sites":
                return self._instruments()
            case "measurements":
                return self._runs
            case "validation_runs":
                return self.timer.jvm_pairs, revision("graal-forks")
        return None

    def baselines(self) -> pl.DataFrame:
        manifest, exe = self.program.manifest, self.stock_executable()
        outcomes = self.timer.time_plain(manifest, self.tree, exe, self.baseline_workloads)
        rows = [{"workload": w, "digest": o.digest, "seconds": o.seconds} for w, o in outcomes.items()]
        return pl.DataFrame(rows).with_columns(code_bytes=None)

    def sites(self) -> pl.DataFrame:
        self.on_worker(GraalSubject._first_run, ["baselines"])
        return self._log(0).sites.with_columns(
            compiler=pl.lit("graal"),
            unit="function",
            heuristics=pl.concat_list("heuristic"),
            entries="calls",
            invocations="calls",
            iterations=(pl.col("calls") * pl.col("frequency")).clip(upper_bound=1e18),
            scopes=pl.lit([_SCOPE]),
            skipped=None,
        )

    def forks(self) -> pl.DataFrame:
        forks = self._log(0).forks
        return forks.with_columns(compiler=pl.lit("graal"), scope=pl.lit(_SCOPE), code_bytes=None, executions="calls")

    def measurements(self) -> pl.DataFrame:
        return pl.DataFrame([measurement_row(_SCOPE, run, self._forked_run(run)) for run in range(self._runs)])

    def raw_observations(self) -> pl.DataFrame:
        known, frames = self.read("forks"), []
        own = known.filter(action=DEFAULT).select("site", own="applied")
        for run, when in self.read("measurements")["run", "measured_at"].rows():
            log = self._log(run)
            # With another profile Graal may choose otherwise, and then the gains are over another default.
            forks = log.forks.join(own, on=["site", "own"], how="semi")
            cost_ns = pl.when(pl.col("samples") > 0).then(pl.col("ticks") / pl.col("samples") / ticks_per_nanosecond())
            frames.append(
                known.drop("applied")
                .join(forks.drop("heuristic", "fork"), on=["site", "action"])
                .with_columns(run=run, iterations="samples", cost_ns=cost_ns, measured_at=when)
                .with_columns(probe_ticks=pl.lit(log.probe_ticks, pl.Float64))
            )
        flags = " ".join(self.program.manifest.build.jvm_flags)
        return pl.concat(frames).with_columns(
            toolchain=pl.lit(self.compiler.toolchain.name), flags=pl.lit(flags), machine=pl.lit(machine())
        )

    def compilations(self) -> pl.DataFrame:
        every = pl.concat(self._log(run).compilations.with_columns(run=run) for run in self.read("measurements")["run"])
        return every.filter(in_jdk=0).with_columns(
            compiler=pl.lit("graal"), installed_bytes="code_bytes", seconds=pl.col("nanoseconds") / 1e9
        )

    def with_models(self, policy_file: Path, networks: Networks | None) -> list[str]:
        return self.compiler.model_flags(policy_file, networks)

    def time_builds(self, builds: Mapping[str, list[str]], scratch: Path, chance: random.Random) -> Runs:
        """The baseline runs through the plug-in too, without a model, so that all sides warm up alike."""
        flags = {**dict.fromkeys((BASELINE, CONTROL), self.compiler.flags()), **builds}
        exes = {side: self.executable(words) for side, words in flags.items()}

        def run(sides: list[str], pair: int) -> Pair:
            ran = self.run_together({side: exes[side] for side in sides}, chance, "validate")
            unknown = dict.fromkeys(("code_bytes", "compile_seconds"))
            return {side: (outcome, log.costs() if log else unknown) for side, (outcome, log) in ran.items()}

        comparison = Comparison(self.reference("validate"), list(exes), self.timer.jvm_pairs, 1, run, _PLAIN_ADVICE)
        # Most of a run is warming up, so each core has a comparison of its own.
        with self.timer.cores.one(), runner(self.program.manifest, self.tree) as checker:
            return self.timer.time_pairs(comparison, checker, chance)

    def java_build(self) -> JavaBuild:
        key = key_of(self.program.key, self.compiler.toolchain.identity, revision("graal-forks"))
        folder = self.store.artefacts.path("builds", key)
        build = JavaBuild(self.compiler.toolchain, self.program.manifest, self.tree, folder)
        self.store.artefacts.ensure("builds", key, lambda _: build.make(self.timer.cores))
        return build

    def executable(self, flags: Sequence[str], times: int = 1) -> Path:
        build = self.java_build()
        key = key_of(build.folder, build.toolchain.home, flags, times)
        folder = self.store.artefacts.ensure("builds", key, lambda to: build.write_script(flags, to / "run", times))
        return folder / "run"

    def stock_executable(self) -> Path:
        """The output that all others must give comes from a JVM that does not compile through the plug-in."""
        return self.executable(plugin.module_flags(self.compiler.plugin()))

    def reference(self, workload: Workload) -> Reference:
        return Reference(self.program.manifest, self.tree, self.stock_executable(), self.expected_digest(workload))

    def run_together(
        self, exes: Mapping[str, Path], chance: random.Random, name: Workload
    ) -> dict[str, tuple[Outcome, Log | None]]:
        """One run of that workload for each side, with its log if it succeeded."""
        manifest, tree = self.program.manifest, self.tree

        def run(exe: Path, turns: Mapping[str, str]) -> tuple[Outcome, Log | None]:
            with runner(manifest, tree) as workload, tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
                env = {**timings.environment(log := Path(scratch, "log"), 0), **turns}
                # Its time-out also runs while it waits for the others.
                outcome = workload.run(exe, name, env, INSTRUMENTED_SLOWDOWN * len(exes))
                return outcome, self._checked_log(log) if outcome.ok else None

        ran, unsteady = take_turns({side: functools.partial(run, exe) for side, exe in exes.items()}, chance)
        if unsteady:
            print(
                f"warning: {self.program.name} was timed before it reached a steady state, as {', '.join(unsteady)}."
                " Raise [run] calls.",
                file=sys.stderr,
            )
        return ran

    @property
    def _is_generated(self) -> bool:
        return self.program.role == "synthetic"

    @property
    def _runs(self) -> int:
        return self.timer.kernel_runs if self._is_generated else self.timer.jvm_runs

    def _instruments(self) -> object:
        tools = self.compiler.toolchain.identity, plugin.code_key(), machine()
        return *tools, self.timer.seed, self.program.function_prefix, revision("graal-forks")

    def _forked_run(self, run: int) -> Path:
        """The folder with the plug-in's log of one run."""
        seed = self.timer.seed * 1000 + run

        def measure(folder: Path) -> None:
            forking = plugin.forking_flags(self.compiler.toolchain, methods=self.program.function_prefix)
            more, times = ((), 1) if self._is_generated else (_MORE_LOOPS, _MORE_CALLS)
            exe = self.executable([*self.compiler.flags(), *forking, *more], times)
            log, reference = folder / "timings", self.reference("train")
            spent = self.timer.time_forks(
                reference, exe, log, seed, INSTRUMENTED_SLOWDOWN, "with forks", _FORKED_ADVICE
            )
            self._checked_log(log)
            (folder / "seconds").write_text(str(spent))

        return self.store.artefacts.ensure("timings", key_of(self.program.key, self._instruments(), seed), measure)

    def _first_run(self) -> pl.DataFrame:
        return pl.DataFrame({"artefact": [self._forked_run(0).name]})

    def _log(self, run: int) -> Log:
        return self._checked_log(self._forked_run(run) / "timings")

    def _checked_log(self, folder: Path) -> Log:
        """Every run must prove that the plug-in was active."""
        try:
            return read_log(folder)
        except timings.TimingsError as error:
            raise ProgramError(f"{self.program.manifest.path}: [run]: {error}.") from error


SUBJECT = GraalSubject
