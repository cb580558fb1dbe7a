"""The builds with which the search for small code sees what the inliner did."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from compilers.cc.builds import Variant
from compilers.cc.rebuilds import Rebuilder
from compilers.export.portable import Floats
from compilers.llvm import inlining
from compilers.llvm.features import call_features
from learning.inlining.size_search import Answers, Call, Sized


def sized(builder: Rebuilder, variant: Callable[[Path], Variant], weights: Floats | None, answers: Answers) -> Sized:
    """`variant` gets the build's folder, and must load the plugin that advises the inliner. Raises ProgramError."""
    folder, names = builder.new_folder(), list(call_features())
    growth, cost = names.index("growth_of_all_calls"), names.index("cost")
    env = inlining.environment(folder, weights, answers)
    linked = builder.build(folder, replace(variant(folder), env=env), None, whole=True)
    calls = [
        Call(caller, callee, inlined, features[growth], features[cost], features)
        for _, trace in sorted(inlining.read_traces(folder, linked.build.tree.top).items())
        for (caller, callee), inlined, features in zip(
            trace.names, trace.answers.tolist(), trace.features.tolist(), strict=True
        )
        if " " not in caller + callee
    ]
    found = Sized(linked.code_bytes, linked.build.symbol_sizes("", linked.exe), calls)
    builder.discard(linked)
    return found
