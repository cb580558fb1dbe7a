"""Times what inlining one hot call would gain, by forking its caller. Whole runs are too noisy to show it."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from compilers.llvm.plans import Plan, read_log
from learning.inlining.forks import call_gains, plan_call_forks
from workflows.tuning.clang.forked_builds import ForkedBuilds

RUNS = 5


def fork_calls(forked: ForkedBuilds) -> pl.DataFrame:
    """Rows of `call_forks`, with each call's `unit` and `shape`. Raises ProgramError and Rejection."""
    bench, counting = forked.bench, forked.build(Plan("count calls"))
    records: Mapping[str, dict[str, Any]] = {record["site"]: record for record in read_log(counting.build.folder)}
    if not records:
        return pl.DataFrame()
    rows = [record | {"features": list(map(float, record["features"]))} for record in records.values()]
    sites = pl.DataFrame(rows, infer_schema_length=None).join(forked.run(counting, 0).counts, "site")
    if not (planned := plan_call_forks(sites)):
        return pl.DataFrame()
    units = set(sites.filter(pl.col("caller").is_in(list(planned)))["unit"])
    timed = forked.build(Plan("calls", sites=planned), units)
    runs = [forked.run(timed, number) for number in range(RUNS)]
    for linked in (counting, timed):
        bench.builder.discard(linked)
    ticks = bench.seconds(bench.reference["train"], "train") * 1e9 * runs[0].ticks_per_ns
    return call_gains(sites, planned, [run.cells for run in runs], ticks)
