"""The chain's stages for a C or C++ program."""

import os
import random
import shlex
import tempfile
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from compilers.cc.builds import Variant
from compilers.interface import Networks
from compilers.llvm import comparing, counting, plugins
from compilers.llvm.builds import Build
from compilers.llvm.features import loop_features
from compilers.llvm.plans import Plan, read_log
from compilers.llvm.program_builds import ProgramBuilds
from compilers.subject import Candidate, measurement_row
from compilers.timer import runtime
from compilers.timer.timings import read_timings
from learning.costs import fork_costs
from learning.forking import Hotness, choose_scopes, counted_by
from learning.heuristics import HEURISTIC_OF_FORK, UNROLL
from learning.heuristics.version import NEEDED_FLAGS
from timing.machine import machine, processor_flags
from timing.timer import Runs
from warehouse.files import code_of, key_of
from warehouse.revisions import revision


def runnable_forks() -> list[str]:
    lacking = {version for version, flags in NEEDED_FLAGS.items() if not flags <= processor_flags()}
    return [fork for fork in HEURISTIC_OF_FORK if lacking.isdisjoint(fork.split("+"))]


class LlvmSubject(ProgramBuilds):
    def inputs(self, table: str) -> object:
        identity = self.compiler.toolchain.identity
        match table:
            case "baselines":
                return identity, machine(), revision("llvm-forks")
            case "branches":
                return identity, plugins.code_key("profile"), runtime.code_key(), revision("llvm-branches")
            case "sites":
                return self.instruments(), runnable_forks(), Hotness()
            case "forks":
                return self.program.action_share
            case "measurements":
                return self._runs, self.timer.seed
            case "raw_observations":
                return code_of("learning/costs.py")
            case "validation_runs":
                return self.timer.layouts, self.timer.repeats
        return None

    def baselines(self) -> pl.DataFrame:
        build = self.plain_build()
        outcomes = self.timer.time_plain(self.program.manifest, build.tree, build.exe, self.baseline_workloads)
        rows = [{"workload": w, "digest": o.digest, "seconds": o.finished.cpu_seconds} for w, o in outcomes.items()]
        return pl.DataFrame(rows).with_columns(code_bytes=build.code_bytes())

    def branches(self) -> pl.DataFrame:
        return counting.count_branches(self)

    def sites(self) -> pl.DataFrame:
        build = self.instrumented_build(Plan("count", actions=runnable_forks()))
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
            record["wanted"] = record["function"].startswith(self.program.function_prefix)
            record["heuristics"] = sorted(
                {UNROLL.name, *(HEURISTIC_OF_FORK[action].name for action in record["actions"])}
            )
            if not Path(record["file"]).is_absolute():
                record["file"] = os.path.relpath(build.tree.top / record["file"], build.tree.root)
        sites = pl.DataFrame(list(records.values()), infer_schema_length=None).with_columns(compiler=pl.lit("llvm"))
        with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
            self.run_instrumented(build, Path(scratch, "counts"), seed=0)
            counts = read_timings(Path(scratch, "counts")).counts
        nests = counts.select(nest="site", nest_entries="entries")
        counted = sites.join(counts, on="site", how="left").join(nests, on="nest", how="left")
        counted = counted.with_columns(pl.col(*counts.columns[1:], "nest_entries").fill_null(0))
        return choose_scopes(counted, self.program.manifest.learning.scope, Hotness())

    def forks(self) -> pl.DataFrame:
        sites = {site["site"]: site for site in self.read("sites").filter(pl.col("skipped").is_null()).to_dicts()}
        features = {name: dict(zip(loop_features(), site["features"], strict=True)) for name, site in sites.items()}
        rows = []
        for plan, build in self.forked_builds():
            sizes = build.symbol_sizes("forkwise.")
            for (site, fork), applied in {(r["site"], r["fork"]): r["applied"] for r in read_log(build.folder)}.items():
                action = plan.sites[site][fork]
                rows.append(
                    {"site": site, "scope": plan.mode, "fork": fork, "action": action, "applied": applied}
                    | {"compiler": "llvm", "heuristic": HEURISTIC_OF_FORK.get(action, UNROLL).name}
                    | {"code_bytes": sizes.get(f"forkwise.{site}.{fork}")}
                    | {"executions": sites[site][counted_by(plan.mode, features[site])]}
                )
        return pl.DataFrame(rows, infer_schema_length=None)

    def measurements(self) -> pl.DataFrame:
        runs = [(plan.mode, build, run) for plan, build in self.forked_builds() for run in range(self._runs)]
        return pl.DataFrame([measurement_row(scope, run, self._timed_run(build, run)) for scope, build, run in runs])

    def raw_observations(self) -> pl.DataFrame:
        forks, artefacts, frames = self.read("forks"), self.store.artefacts, []
        for scope, run, artefact, when in self.read("measurements")["scope", "run", "artefact", "measured_at"].rows():
            folder = artefacts.path("timings", artefact)
            if not artefacts.has("timings", artefact):
                folder = self._timed_run(next(b for plan, b in self.forked_builds() if plan.mode == scope), run)
            timings = read_timings(folder / "timings")
            costs = fork_costs(timings.cells, forks.filter(scope=scope))
            cost_ns, probe = pl.col("cost") / timings.ticks_per_ns, timings.probe_ticks
            frames.append(costs.with_columns(run=run, cost_ns=cost_ns, probe_ticks=probe, measured_at=when))
        if not frames:
            return pl.DataFrame()
        return pl.concat(frames).with_columns(
            toolchain=pl.lit(self.compiler.toolchain.name),
            flags=pl.lit(shlex.join(self.program.manifest.build.flags)),
            machine=pl.lit(machine()),
        )

    def with_models(self, policy_file: Path, networks: Networks | None) -> Variant:
        return Variant("model", self.compiler.model_flags(policy_file, networks))

    def rivals(self) -> dict[str, Candidate]:
        return comparing.profiled_builds(self)

    def time_builds(self, builds: Mapping[str, Variant], scratch: Path, chance: random.Random) -> Runs:
        return comparing.time_layouts(self, builds, scratch, chance)

    @property
    def _runs(self) -> int:
        return self.timer.kernel_runs if self.program.role == "synthetic" else self.timer.forked_runs

    def _timed_run(self, build: Build, run: int) -> Path:
        """The folder with the timer's files of one run, which is kept so that observations can be derived again."""
        seed = self.timer.seed * 1000 + run

        def measure(folder: Path) -> None:
            (folder / "seconds").write_text(str(self.run_instrumented(build, folder / "timings", seed)))

        return self.store.artefacts.ensure("timings", key_of(build.folder.name, machine(), seed), measure)


SUBJECT = LlvmSubject
