"""Searches for the least code from a network's answers, so that the search can teach the next network."""

import functools

import polars as pl

from compilers.cc.builds import Variant
from compilers.export.inlining import flat_weights
from compilers.llvm.features import call_features
from learning.inlining.networks import Network
from learning.inlining.size_search import SizeSearch
from warehouse.tables import declared_tables
from workflows.inlining.in_llvm import LlvmEvaluator
from workflows.tuning.clang.sizes import sized

_ADVANCES = 4


def fork_sizes(evaluator: LlvmEvaluator, network: Network, seed: int) -> pl.DataFrame:
    """Rows of `call_forks`, for the calls that the search has tried the other way. Raises ProgramError."""
    weights = flat_weights(network, list(call_features()))
    build = functools.partial(
        sized, evaluator.bench.builder, lambda _: Variant("size-forked", [evaluator.flag]), weights
    )
    search = SizeSearch(build, seed)
    for _ in range(_ADVANCES):
        search.advance()
    rows = [
        {
            "function": call.caller,
            "called": callee,
            "share": saved / len(calls) / search.first,
            "features": call.features,
        }
        for callee, (calls, saved) in search.lessons.items()
        for call in calls
    ]
    return pl.DataFrame(rows, declared_tables()["call_forks"].schema)
