"""The shipped inlining network at -Oz on the applications, beside the best threshold and a search from its answers."""

import statistics
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.tuning.programs import kept, tested
from compilers.bench import Candidate
from compilers.cc.builds import Variant
from compilers.export.inlining import flat_weights
from compilers.llvm import plugins
from compilers.llvm.bench import ClangBench
from compilers.llvm.compiler import COMPILER
from compilers.llvm.features import call_features
from compilers.llvm.inlining import environment
from compilers.native import shared_cache
from corpus.catalogue import APPLICATIONS
from corpus.program import load_program
from forkwise.output import print_table
from learning.inlining.size_search import SizeSearch
from warehouse import locations
from workflows import policies
from workflows.subjects import plain_subjects
from workflows.tuning.clang.sizes import sized

_ADVANCES = 4
# The constant that does best on the training libraries.
_THRESHOLD = -15
# Each with the build that it is a ratio to.
_COLUMNS = {"threshold": "plain", "network": "plain", "search": "plain", "network at -Os": "plain at -Os"}


def main() -> None:
    folder = locations.home() / "benchmarks" / "size"
    found = {
        name: kept(folder / f"{name}.json", partial(_measured, path)) for name, path in tested(APPLICATIONS).items()
    }
    rows: list[list[object]] = [
        [name, one["language"], one["plain"], *(one[column] / one[base] for column, base in _COLUMNS.items())]
        for name, one in found.items()
    ]
    for languages in (["C"], ["C++"], ["C", "C++"]):
        chosen = [one for one in found.values() if one["language"] in languages]
        ratios = [[one[column] / one[base] for one in chosen] for column, base in _COLUMNS.items()]
        for name, mean in (("geomean", statistics.geometric_mean), ("median", statistics.median)):
            rows.append([name, " and ".join(languages), "", *map(mean, ratios)])
    print_table(["application", "language", "bytes at -Oz", *_COLUMNS], rows)


def _measured(manifest: Path) -> dict[str, Any]:
    shipped = policies.selected("llvm", "shipped")
    flag = f"-fpass-plugin={plugins.measuring_plugin(COMPILER.toolchain, shared_cache(), 'inline')}"
    weights = flat_weights(shipped.networks["Oz"], list(call_features()))
    with ExitStack() as cleanup:
        bench = ClangBench(plain_subjects().of(load_program(manifest)), cleanup)
        builder, advised = bench.builder, Variant("searched", ["-Oz", flag])

        def checked_bytes(variant: Variant) -> int:
            linked = builder.build(builder.new_folder(), variant, None, whole=True)
            bench.run(Candidate(linked.exe, patience=4), "validate")
            return linked.code_bytes

        networks = COMPILER.model_flags(shipped.file, shipped.networks)
        sides = {
            "plain": ["-Oz"],
            "threshold": ["-Oz", "-mllvm", f"-inline-threshold={_THRESHOLD}"],
            "network": ["-Oz", *networks],
            "plain at -Os": ["-Os"],
            "network at -Os": ["-Os", *networks],
        }
        found = {name: checked_bytes(Variant(name, flags)) for name, flags in sides.items()}
        search = SizeSearch(partial(sized, builder, lambda _: advised, weights), 0)
        for _ in range(_ADVANCES):
            search.advance()
        found["search"] = checked_bytes(replace(advised, env=environment(builder.new_folder(), weights, search.best)))
        return found | {"language": "C++" if builder.plain.link.cxx else "C"}
