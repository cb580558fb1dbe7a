"""Forks the hot loops, functions and calls of one build, which tests all their decisions in the same few runs."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from compilers.cc.linked import Linked
from compilers.llvm.features import loop_features
from compilers.llvm.plans import Plan, read_log
from compilers.llvm.subject import runnable_forks
from compilers.timer import timings
from learning.costs import fork_costs
from learning.forking import SCOPES, counted_by
from learning.tuning.actions import FUNCTION_ACTIONS, GUARD, INLINE, LOOP_ACTIONS, NEST_ACTIONS, VERSION_ACTIONS
from learning.tuning.sites import (
    Finding,
    by_trip_count,
    can_adapt,
    guards,
    kept_forks,
    plan_forks,
    winners,
)
from learning.tuning.space import Site
from timing.process import in_parallel
from workflows.tuning.clang.call_forks import fork_calls
from workflows.tuning.clang.forked_builds import ForkedBuilds

RUNS = 4
# The share of a run that inlining a call must save.
_LEAST_SHARE = 0.002
_FEATURES = ("function_size", "is_nested", "num_calls", "has_exact_trip_count", "trip_count_varies")


class Forks:
    """A function may get a version with the instructions that `versions` names."""

    def __init__(self, forked: ForkedBuilds, versions: Collection[str] = ()) -> None:
        self._forked, self._bench = forked, forked.bench
        self._versions = [a for a in VERSION_ACTIONS if a.rpartition("+")[2] in versions and a in runnable_forks()]

    def of_loops(self, *, adapt: bool, settled: Mapping[str, str]) -> Iterator[dict[tuple[str, str], float]]:
        """After each scope, the choices that have won so far and the share of the run that each would save.

        Raises ProgramError and Rejection.
        """
        sites = self._count()
        if sites.is_empty():
            return
        planned = plan_forks(sites)
        plans = [Plan(scope, sites=planned[scope]) for scope in SCOPES if scope in planned]
        by_id = sites.rows_by_key("site", named=True, unique=True)
        builds = in_parallel(lambda plan: self._forked.build(plan, {by_id[site]["unit"] for site in plan.sites}), plans)
        found: list[Finding] = []
        by_length: dict[str, list[str]] = {}
        seconds = self._bench.reference["train"].finished.cpu_seconds

        def chosen() -> dict[tuple[str, str], float]:
            actions = {}
            # Where several scopes have a winner for one loop, the best comes last.
            for finding in sorted(found, key=lambda finding: finding.seconds):
                site = _site(by_id[finding.site], is_loop=finding.action not in FUNCTION_ACTIONS)
                actions[site.name] = finding.action, finding.seconds / seconds
            for site_id, record in by_id.items() if adapt else ():
                name = _site(record, is_loop=True).name
                action, share = actions.get(name, (None, 0.0))
                best = [*filter(None, [settled.get(name), action]), *by_length.get(site_id, ())]
                if can_adapt(record) and (kept := kept_forks(best)):
                    actions[name] = ",".join(kept), share
            return {(name, action): share for name, (action, share) in actions.items()}

        yield chosen()
        for plan, linked in zip(plans, builds, strict=True):
            forks = _forks(plan, linked, by_id)
            runs = [self._forked.run(linked, run) for run in range(RUNS)]
            found += winners(pl.concat(_costs(forks, times, run) for run, times in enumerate(runs)), sites)
            by_length = by_trip_count(pl.concat(times.cells for times in runs), forks) | by_length
            yield chosen()

    def of_calls(self) -> dict[tuple[str, str], float]:
        """The calls that won, and their shares. Raises ProgramError and Rejection."""
        if (calls := fork_calls(self._forked)).is_empty():
            return {}
        won = calls.filter(pl.col("share") > _LEAST_SHARE)["unit", "function", "shape", "share"].rows()
        return {(Site(Path(unit).name, caller, shape, "").name, INLINE): share for unit, caller, shape, share in won}

    def adaptable(self) -> list[Site]:
        """The loops that could choose as they run."""
        return [_site(record, is_loop=True) for record in self._count().to_dicts() if can_adapt(record)]

    def _count(self) -> pl.DataFrame:
        actions = [*LOOP_ACTIONS, *FUNCTION_ACTIONS, *NEST_ACTIONS, *self._versions, GUARD]
        linked = self._forked.build(Plan("count", actions=actions))
        records = {record["site"]: record for record in read_log(linked.build.folder)}
        if not records:
            return pl.DataFrame()
        counts = self._forked.run(linked, 0).counts.rows_by_key("site", named=True, unique=True)
        entered = [record | counts[site] for site, record in records.items() if site in counts]
        for record in entered:
            features = dict(zip(loop_features(), map(float, record.pop("features")), strict=True))
            record |= {name: features[name] for name in _FEATURES}
            record |= {"instructions": features["num_instr"], "wanted": True, "program": self._bench.program.name}
            record["nest_entries"] = counts.get(record["nest"], {}).get("entries", 0)
            if GUARD in record["actions"]:
                record["actions"].remove(GUARD)
                record["actions"] += guards(record["values"], record["entries"], counts)
        return pl.DataFrame(entered, infer_schema_length=None)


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
