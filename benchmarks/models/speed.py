"""The shipped models on the test sets, beside constant actions, mLOOP's model and what flags can do."""

import random
import resource
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.models.learning import mloop_policy
from benchmarks.tuning.programs import kept, tested
from compilers.bench import Candidate
from compilers.cc.builds import Variant
from compilers.llvm.bench import ClangBench
from compilers.llvm.compiler import COMPILER
from compilers.llvm.subject import runnable_forks
from compilers.native import digest, shared_cache
from compilers.policy_file import POLICY_FILE, PolicyModel, write_policy
from corpus.catalogue import APPLICATIONS, SHIPPED
from corpus.errors import ProgramError
from corpus.program import load_program
from forkwise.output import print_table, warn
from learning.heuristics import BRANCH, HEURISTIC_OF_FORK, UNROLL
from learning.statistics import Speedup, geomean_speedup, paired_speedup
from learning.verdict import pooled, shown
from timing.machine import machine
from timing.outcome import Outcome
from warehouse import locations
from workflows import policies
from workflows.subjects import plain_subjects

_PLAIN, _CONTROL, _MODELS, _LTO, _MLOOP = "plain", "A/A", "models", "LTO", "mLOOP"
_BRANCH, _WITH_LTO, _MARCH = "models with branch", " and LTO", "-march=x86-64-v3"
_UNROLL = "models with unroll"
_LAYOUTS = 12
_KERNEL_CONSTANTS = ("avx2", "avx512", "jam4+avx2", "jam8+avx2", "tile16+avx2", "interchange+avx2", "unroll8")

# By side and kernel, a time for each layout. A program without regions is one kernel.
Times = Mapping[str, Mapping[str, Sequence[float]]]


def main() -> None:
    folder = locations.home() / "benchmarks" / "models"
    for name, manifest in tested(SHIPPED).items():
        found = kept(folder / f"{name}.json", partial(_measured, manifest, is_suite=True))
        print(f"\n{name}, {len(found['seconds'][_PLAIN])} kernels, on {found['machine']}")
        _table(found["seconds"], [found], share_runs=True)
    every = {
        name: kept(folder / f"{name}.json", partial(_measured, manifest, is_suite=False))
        for name, manifest in tested(APPLICATIONS).items()
    }
    _application_tables(every)


def _flags_of(models: Sequence[PolicyModel]) -> list[str]:
    file = shared_cache().made(f"whole-{digest(repr(models))}-{POLICY_FILE}", lambda path: write_policy(path, models))
    return COMPILER.model_flags(file, None)


def _always(action: str) -> list[str]:
    """One that reorders nests and adds a version also gives that version to all other functions with loops."""
    actions = dict.fromkeys([action, action.split("+")[-1]])
    return _flags_of([PolicyModel(HEURISTIC_OF_FORK[name].name, [name], 0.0) for name in actions])


def _sides(*, is_suite: bool) -> dict[str, list[str]]:
    def shipped(enable: Sequence[str] = ()) -> list[str]:
        return COMPILER.model_flags(policies.selected("llvm", "shipped", enable).file, None)

    constants = [action for action in (_KERNEL_CONSTANTS if is_suite else ["avx2"]) if action in runnable_forks()]
    sides = {_MODELS: shipped(), _MARCH: [_MARCH, "-ffp-contract=off"], _MLOOP: _flags_of([mloop_policy()])}
    sides |= {f"always {action}": _always(action) for action in constants}
    if is_suite:
        return sides | {_UNROLL: shipped([UNROLL.name])}
    own = {_MODELS: sides[_MODELS], _BRANCH: shipped([BRANCH.name])}
    return sides | own | {_LTO: ["-flto"]} | {name + _WITH_LTO: [*flags, "-flto"] for name, flags in own.items()}


def _measured(manifest: Path, *, is_suite: bool) -> dict[str, Any]:
    """Every side is built at -O3, whatever the program's own level is."""
    sides, chance = {_PLAIN: [], **_sides(is_suite=is_suite)}, random.Random(manifest.parent.name)
    with ExitStack() as cleanup:
        bench = ClangBench(plain_subjects().of(load_program(manifest)), cleanup)
        builds, compiling = {}, {}
        for name, flags in sides.items():
            started, variant = _children_seconds(), Variant(name, ["-O3", *flags], needs_lld="-flto" in flags)
            try:
                builds[name] = bench.builder.build(bench.builder.new_folder(), variant, None, whole=True)
            except ProgramError as error:
                # Only a program that cannot have LTO at all may lack a build.
                if "-flto" not in flags or _LTO in builds:
                    raise
                warn(f"{name}: {error}")
            compiling[name] = _children_seconds() - started
        builds[_CONTROL], compiling[_CONTROL] = builds[_PLAIN], compiling[_PLAIN]
        seconds: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in builds}

        def laid_out(name: str) -> Candidate:
            return Candidate(builds[name].layout(chance.randrange(1, 2**31)), patience=2)

        for outcomes in bench.paired(builds, laid_out, "validate", _LAYOUTS, chance):
            for name, outcome in outcomes.items():
                if not isinstance(outcome, Outcome):
                    raise SystemExit(f"{manifest}: with {name}, {outcome}")
                for kernel, spent in (outcome.regions or {"": outcome.seconds}).items():
                    seconds[name][kernel].append(spent)
        code = {name: build.code_bytes for name, build in builds.items()}
    return {"machine": machine(), "seconds": seconds, "code": code, "compiling": compiling}


def _children_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _pairs(times: Times, side: str, over: str) -> dict[str, tuple[Sequence[float], Sequence[float]]]:
    """By kernel, the baseline's times and the side's."""
    is_pooled = over == _PLAIN and side != _CONTROL
    return {
        kernel: (pooled(times[over][kernel], times[_CONTROL][kernel]) if is_pooled else times[over][kernel], own)
        for kernel, own in times[side].items()
    }


def _speedups(times: Times, side: str, over: str, layouts: slice = slice(None)) -> dict[str, Speedup]:
    return {kernel: paired_speedup(a[layouts], b[layouts]) for kernel, (a, b) in _pairs(times, side, over).items()}


def _geomean(times: Times, side: str, over: str, *, share_runs: bool) -> Speedup:
    """Kernels that share their runs share their noise, so each run counts as one sample."""
    pairs = _pairs(times, side, over).values()
    if not share_runs:
        return geomean_speedup([np.log(np.divide(*pair)).tolist() for pair in pairs], seed=0)
    return paired_speedup(*np.exp(np.log(list(pairs)).mean(axis=0)).tolist())


def _measured_best(times: Times) -> list[float]:
    """Each kernel's best build without LTO, picked on half of the layouts and scored on the others."""
    sides = [side for side in times if _LTO not in side and side != _CONTROL]
    picking, scoring = ({s: _speedups(times, s, _PLAIN, slice(half, None, 2)) for s in sides} for half in (0, 1))
    return [scoring[max(sides, key=lambda s: picking[s][kernel].speedup)][kernel].speedup for kernel in times[_PLAIN]]


def _figures(times: Times, side: str, over: str) -> list[object]:
    each = _speedups(times, side, over)
    worst, lowest = min(each.items(), key=lambda item: item[1].speedup)
    return [
        statistics.median(found.speedup for found in each.values()),
        f"{worst}, {shown(vars(lowest))}",
        sum(found.speedup < 0.9 for found in each.values()),
    ]


def _table(times: Times, programs: Sequence[Mapping[str, Any]], *, share_runs: bool) -> None:
    rows: list[list[object]] = []
    for side in (side for side in times if side != _PLAIN):
        over = _LTO if side.endswith(_WITH_LTO) else _PLAIN
        costs = (
            statistics.geometric_mean(p[cost][side] / p[cost][over] for p in programs if side in p["code"])
            for cost in ("code", "compiling")
        )
        mean = _geomean(times, side, over, share_runs=share_runs)
        rows.append([side, over, shown(vars(mean)), *_figures(times, side, over), *costs])
    best = _measured_best(times)
    rows.append(
        ["measured best", _PLAIN, statistics.geometric_mean(best), statistics.median(best), min(best), "", "", ""]
    )
    print_table(["build", "over", "geomean", "median", "lowest", "under 0.9", "code", "compile time"], rows)


def _application_tables(every: Mapping[str, Mapping[str, Any]]) -> None:
    times: dict[str, dict[str, Sequence[float]]] = defaultdict(dict)
    for name, found in every.items():
        for side, seconds in found["seconds"].items():
            times[side][name] = seconds[""]
    print("\nApplications, on", *{found["machine"] for found in every.values()})
    _table(times, list(every.values()), share_runs=False)
    control, models = (_speedups(times, side, _PLAIN) for side in (_CONTROL, _MODELS))
    rows = (
        [name, control[name].speedup, shown(vars(models[name])), found["code"][_MODELS] / found["code"][_PLAIN]]
        for name, found in every.items()
    )
    print_table(["application", _CONTROL, _MODELS, "code"], rows)
