"""Forks the hot loops and functions of one build, which tests all their decisions in the same few runs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from compilers.llvm.builds import Variant
from compilers.llvm.features import loop_features
from compilers.llvm.linked import Linked
from compilers.llvm.plans import Plan, read_log
from compilers.llvm.recipes import Recipe
from compilers.subject import INSTRUMENTED_SLOWDOWN
from compilers.timer import timings
from learning.costs import fork_costs
from learning.forking import SCOPES, counted_by
from learning.tuning.sites import (
    FUNCTION_ACTIONS,
    LOOP_ACTIONS,
    Finding,
    by_trip_count,
    can_adapt,
    kept_forks,
    plan_forks,
    winners,
)
from learning.tuning.space import Site
from timing.process import in_parallel
from workflows.tuning.bench import Bench, Candidate
from workflows.tuning.builds import Builds

RUNS = 4


class Forks:
    def __init__(self, bench: Bench, builds: Builds, recipe: Recipe) -> None:
        self._bench, self._builds, self._recipe = bench, builds, recipe

    def decisions(self, *, adapt: bool, settled: Mapping[str, str]) -> dict[tuple[str, str], float]:
        """Each choice that won, and the share of the run that it would save. Raises ProgramError and Rejection."""
        sites = self._count()
        if sites.is_empty():
            return {}
        planned = plan_forks(sites)
        plans = [Plan(scope, sites=planned[scope]) for scope in SCOPES if scope in planned]
        by_id = sites.rows_by_key("site", named=True, unique=True)
        builds = in_parallel(lambda plan: self._build(plan, {by_id[site]["unit"] for site in plan.sites}), plans)
        found: list[Finding] = []
        by_length: dict[str, list[str]] = {}
        for plan, linked in zip(plans, builds, strict=True):
            forks = _forks(plan, linked, by_id)
            runs = [self._run(linked, run) for run in range(RUNS)]
            found += winners(pl.concat(_costs(forks, times, run) for run, times in enumerate(runs)), sites)
            by_length = by_trip_count(pl.concat(times.cells for times in runs), forks) | by_length

        seconds = self._bench.reference["train"].finished.cpu_seconds
        chosen = {}
        for finding in found:
            site = _site(by_id[finding.site], is_loop=finding.action not in FUNCTION_ACTIONS)
            chosen[site.name] = finding.action, finding.seconds / seconds
        for site_id, record in by_id.items() if adapt else ():
            name = _site(record, is_loop=True).name
            action, share = chosen.get(name, (None, 0.0))
            best = [*filter(None, [settled.get(name), action]), *by_length.get(site_id, ())]
            if can_adapt(record) and (kept := kept_forks(best)):
                chosen[name] = ",".join(kept), share
        return {(name, action): share for name, (action, share) in chosen.items()}

    def adaptable(self) -> list[Site]:
        """The loops that could choose as they run."""
        return [_site(record, is_loop=True) for record in self._count().to_dicts() if can_adapt(record)]

    def _count(self) -> pl.DataFrame:
        linked = self._build(Plan("count", actions=[*LOOP_ACTIONS, *FUNCTION_ACTIONS]), None)
        records = {record["site"]: record for record in read_log(linked.build.folder)}
        if not records:
            return pl.DataFrame()
        for record in records.values():
            features = dict(zip(loop_features(), map(float, record.pop("features")), strict=True))
            record |= {name: features[name] for name in ("function_size", "is_nested", "num_calls")}
            record |= {"instructions": features["num_instr"], "has_exact_trip_count": features["has_exact_trip_count"]}
        sites = pl.DataFrame(list(records.values()), infer_schema_length=None)
        counted = sites.join(self._run(linked, 0).counts, on="site")
        return counted.with_columns(wanted=True, nest_entries=0, program=pl.lit(self._bench.program.name))

    def _build(self, plan: Plan, units: set[str] | None) -> Linked:
        subject = self._bench.subject
        flags = [
            f"-fpass-plugin={subject.compiler.measuring_plugin()}",
            *["-gline-tables-only"] * (plan.mode == "count"),
        ]

        def extra(folder: Path, top: Path) -> Variant:
            return Variant("forked", flags, [subject.timer_library()], plan.write(folder, top))

        return self._builds.instrumented(self._recipe, extra, units)

    def _run(self, linked: Linked, run: int) -> timings.Timings:
        env = timings.environment(folder := linked.build.folder / f"timings{run}", self._bench.subject.timer.seed + run)
        self._bench.run(Candidate(linked.exe, self._recipe.env | env, patience=INSTRUMENTED_SLOWDOWN), "train")
        return timings.read_timings(folder)


def _site(record: Mapping[str, Any], *, is_loop: bool) -> Site:
    place = f"{Path(record['file']).name}:{record['line']}"
    return Site(Path(record["unit"]).name, record["symbol"], record["shape"] if is_loop else "", place)


def _forks(plan: Plan, linked: Linked, sites: Mapping[str, Mapping[str, Any]]) -> pl.DataFrame:
    applied = {(record["site"], record["fork"]): record["applied"] for record in read_log(linked.build.folder)}
    rows = [
        {"site": site, "fork": fork, "action": action, "scope": plan.mode}
        | {"applied": action if action in FUNCTION_ACTIONS else applied.get((site, fork), "")}
        | {"executions": sites[site][counted_by(plan.mode, sites[site])]}
        | {"program": sites[site]["program"], "compiler": "llvm", "heuristic": "", "code_bytes": 0}
        for site, actions in plan.sites.items()
        for fork, action in enumerate(actions)
    ]
    return pl.DataFrame(rows)


def _costs(forks: pl.DataFrame, times: timings.Timings, run: int) -> pl.DataFrame:
    cost_ns = pl.col("cost") / times.ticks_per_ns
    return fork_costs(times.cells, forks).with_columns(run=run, cost_ns=cost_ns, probe_ticks=times.probe_ticks)
