"""Times what inlining one hot call would gain, by forking its caller. Whole runs are too noisy to show it."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from compilers.llvm.builds import Variant
from compilers.llvm.linked import Linked
from compilers.llvm.plans import Plan, read_log
from compilers.subject import INSTRUMENTED_SLOWDOWN
from compilers.timer import timings
from learning.inlining.forks import call_gains, plan_call_forks
from workflows.tuning.bench import Bench, Candidate

_RUNS = 5


def fork_calls(bench: Bench) -> pl.DataFrame:
    """Rows of `call_forks`. Raises ProgramError and Rejection."""
    counting = _build(bench, Plan("count calls"))
    records: Mapping[str, dict[str, Any]] = {record["site"]: record for record in read_log(counting.build.folder)}
    if not records:
        return pl.DataFrame()
    rows = [record | {"features": list(map(float, record["features"]))} for record in records.values()]
    sites = pl.DataFrame(rows, infer_schema_length=None).join(_run(bench, counting, 0).counts, "site")
    if not (planned := plan_call_forks(sites)):
        return pl.DataFrame()
    forked = _build(bench, Plan("calls", sites=planned))
    runs = [_run(bench, forked, number) for number in range(_RUNS)]
    for linked in (counting, forked):
        bench.builder.discard(linked)
    ticks = bench.seconds(bench.reference["train"], "train") * 1e9 * runs[0].ticks_per_ns
    return call_gains(sites, planned, [run.cells for run in runs], ticks)


def _build(bench: Bench, plan: Plan) -> Linked:
    subject, builder = bench.subject, bench.builder
    folder = builder.new_folder()
    flags, library = [f"-fpass-plugin={subject.compiler.measuring_plugin()}"], subject.timer_library()
    variant = Variant("call-forked", flags, [library], plan.write(folder, builder.top(folder, whole=True)))
    return builder.build(folder, variant, None, whole=True)


def _run(bench: Bench, linked: Linked, number: int) -> timings.Timings:
    env = timings.environment(folder := linked.build.folder / f"timings{number}", bench.subject.timer.seed + number)
    bench.run(Candidate(linked.layout(1), env, patience=INSTRUMENTED_SLOWDOWN), "train")
    return timings.read_timings(folder)
