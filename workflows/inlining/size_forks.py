"""Measures what inlining or keeping the calls of one callee would save. A whole program's size shows only the sum."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from compilers.export.inlining import flat_weights
from compilers.llvm import inlining
from compilers.llvm.builds import Variant
from compilers.llvm.features import call_features
from compilers.llvm.linked import Linked
from learning.inlining.calls import Calls, joined
from learning.inlining.networks import Network, logits
from learning.inlining.size_forks import SizeFork, plan_size_forks
from timing.process import in_parallel
from warehouse.files import key_of
from warehouse.tables import declared_tables
from workflows.inlining.in_llvm import LlvmEvaluator, calls_of

_BUILDS = 16


@dataclass(frozen=True)
class _Sized:
    linked: Linked
    sizes: Counter[str]
    traces: Mapping[str, inlining.Trace]

    @property
    def calls(self) -> Calls:
        return joined([calls_of(trace) for trace in self.traces.values()])

    @property
    def names(self) -> list[tuple[str, str]]:
        return [pair for trace in self.traces.values() for pair in trace.names]


def fork_sizes(evaluator: LlvmEvaluator, network: Network, seed: int) -> pl.DataFrame:
    """Rows of `call_forks`, for the calls that a fork answered otherwise than the network. Raises ProgramError."""
    builder = evaluator.bench.builder
    usual = _build(evaluator, network, {}, {})
    callees = {name: {callee for _, callee in trace.names} for name, trace in usual.traces.items()}

    def fork(plan: Mapping[str, SizeFork]) -> list[dict[str, Any]]:
        forked = _build(evaluator, network, {callee: entry.inlines for callee, entry in plan.items()}, callees)
        finished.append(forked.linked)
        calls, names = forked.calls, forked.names
        changed = np.flatnonzero((logits(network, calls) > 0) != calls.answers)
        changed = changed[[names[row][1] in plan for row in changed]] if len(changed) else changed
        counts, rows = Counter(names[row][1] for row in changed), []
        for row in changed:
            caller, callee = names[row]
            saved = sum(usual.sizes[name] - forked.sizes[name] for name in plan[callee].functions)
            share = (saved if plan[callee].inlines else -saved) / counts[callee] / usual.linked.code_bytes
            rows.append(
                {"function": caller, "called": callee, "share": share, "features": calls.features[row].tolist()}
            )
        return rows

    # A file without a fork reuses the object of the latest build that had none there, so all stay until the end.
    finished = [usual.linked]
    found = in_parallel(fork, plan_size_forks(usual.calls, usual.names, _BUILDS, seed))
    for linked in finished:
        builder.discard(linked)
    return pl.DataFrame([row for rows in found for row in rows], declared_tables()["call_forks"].schema)


def _build(
    evaluator: LlvmEvaluator, network: Network, forced: Mapping[str, bool], callees: Mapping[str, set[str]]
) -> _Sized:
    builder = evaluator.bench.builder
    folder, key = builder.new_folder(), key_of(network)
    env = inlining.environment(folder, flat_weights(network, list(call_features())), forced)

    def key_of_file(name: str) -> str:
        return key_of(key, {callee: forced[callee] for callee in sorted(forced.keys() & callees.get(name, forced))})

    linked = builder.build(folder, Variant("size-forked", [evaluator.flag], env=env), key_of_file, whole=True)
    traces = dict(sorted(inlining.read_traces(folder, linked.build.tree.top).items()))
    return _Sized(linked, linked.build.symbol_sizes("", linked.layout(1)), traces)
