"""Random C programs from Csmith. With forks, and with every shipped model, each must print what -O3 does."""

import functools
import json
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.daily.tools import fetched
from compilers.llvm.compiler import COMPILER as LLVM
from compilers.llvm.plans import Plan, read_log
from compilers.llvm.subject import runnable_forks
from compilers.native import shared_cache
from compilers.timer import timings
from compilers.timer.runtime import timer_library
from forkwise.output import print_table
from learning.forking import SCOPES, forks_of
from timing import process
from warehouse import locations
from warehouse.files import key_of, replacing
from workflows import policies

PROGRAMS, _BATCH = 1000, 20
_GENERATOR = (
    "main/c/csmith/csmith_2.3.0-7_amd64.deb",
    "bb6adc7acae8719875ba44140791bba2d2d53bbdbb8c319d1edcdb65bc6e7003",
)
_HEADERS = (
    "main/c/csmith/libcsmith-dev_2.3.0-7_amd64.deb",
    "dab2bd193a51c3738b8d68f211f42a36b69d2e6f0ac607d192ce43102287d0e7",
)
# Csmith promises no undefined behaviour, but not that a program ends.
SECONDS, SLOWDOWN = 0.5, 60
_SHAPE = ("--max-funcs", "3", "--max-block-depth", "3")
_SITES, _ACTION_SHARE = 12, 0.25


@dataclass(frozen=True)
class Checked:
    seed: int
    forks: int
    decisions: int
    problem: str | None


def main() -> None:
    folder = locations.home() / "benchmarks" / "csmith" / key_of(_SHAPE, model_flags(), LLVM.measuring_plugin())
    found = [Checked(**row) for row in first_results(folder, check)]
    totals = Counter({"programs": len(found), "seeds that do not end": found[-1].seed - len(found)})
    for result in found:
        totals.update(forks=result.forks, decisions=result.decisions, problems=bool(result.problem))
    print_table(list(totals), [list(totals.values())])
    if problems := [f"seed {result.seed}: {result.problem}" for result in found if result.problem]:
        raise SystemExit("\n".join(problems))


def first_results(folder: Path, check_seed: Callable[[int], object]) -> list[dict[str, Any]]:
    """The fields of the results of the first seeds that give one. Batches that `folder` has are not run again."""
    found: list[dict[str, Any]] = []
    for start in range(1, 10 * PROGRAMS, _BATCH):
        if len(found) >= PROGRAMS:
            break
        if not (path := folder / f"{start}.json").exists():
            results = process.in_parallel(check_seed, range(start, start + _BATCH))
            with replacing(path) as draft:
                draft.write_text(json.dumps([vars(result) for result in results if result]))
        found += json.loads(path.read_text())
    return found[:PROGRAMS]


def generate(folder: Path, seed: int, shape: Sequence[str]) -> Path:
    words = "--seed", str(seed), *shape, "--output", "main.c"
    if not (made := process.run([_file_of(_GENERATOR, "bin/csmith"), *words], cwd=folder)).ok:
        raise SystemExit(f"error: csmith {made.ending()}.{made.excerpt()}")
    return folder / "main.c"


def plain_flags() -> list[str]:
    return ["-O3", "-w", f"-I{_file_of(_HEADERS, 'csmith.h').parent}"]


@functools.cache
def _file_of(package: tuple[str, str], name: str) -> Path:
    return next(fetched(debian=package[0], sha256=package[1]).rglob(name))


def output_at_end(exe: Path) -> str | None:
    """None if the program does not reach its end."""
    finished = process.run([exe], timeout=SECONDS)
    # An endless loop without effects is undefined. With seed 582, -O3 runs off the end of main and exits with 0.
    return finished.output if finished.ok and "checksum" in finished.output else None


def model_flags() -> list[str]:
    chosen = policies.selected("llvm", "shipped")
    every = policies.selected("llvm", "shipped", [*chosen.on, *chosen.off])
    remarks = "-Rpass=forkwise", "-fno-caret-diagnostics"
    return [*LLVM.model_flags(every.file, every.networks), *remarks]


def check(seed: int) -> Checked | None:
    """None if the plain program does not reach its end. The seeds take the scopes of forks in turn."""
    # Building these takes cores, so it cannot be done while one is held.
    plugin, timer, model = LLVM.measuring_plugin(), timer_library(LLVM.toolchain, shared_cache()), model_flags()
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch, shared_cache().cores.one():
        generate(top := Path(scratch), seed, _SHAPE)

        def build(name: str, flags: Sequence[str | Path], env: Mapping[str, str] | None = None) -> process.Finished:
            command: list[str | Path] = [LLVM.toolchain.clang, *plain_flags(), "-fuse-ld=lld", "main.c"]
            return process.run([*command, "-o", name, *flags], cwd=top, env=env)

        def planned(plan: Plan, *flags: str | Path) -> process.Finished:
            (top / plan.mode).mkdir()
            return build("forked", [f"-fpass-plugin={plugin}", *flags], plan.write(top / plan.mode, top))

        if not build("plain", []).ok or not (expected := output_at_end(top / "plain")):
            return None
        steps = {"the counting build": planned(Plan("count", actions=runnable_forks()), "-c")}
        scope = SCOPES[seed % len(SCOPES)]
        sites = read_log(top / "count")
        if scope == "function":
            sites = list({site["symbol"]: site for site in sites if site["function_can_fork"]}.values())
        if scope == "nest":
            sites = list({site["nest"]: site for site in sites if site["nest"]}.values())
        forks = {site["site"]: forks_of(site["site"], site["actions"], scope, _ACTION_SHARE) for site in sites[:_SITES]}
        steps["the forked build"] = planned(Plan(scope, sites=forks), timer, "-pthread")
        steps["the model build"] = build("model", model)
        env = timings.environment(top / "timings", seed)
        runs = {
            f"the {name} program": process.run([top / name], env=env, timeout=SECONDS * SLOWDOWN)
            for name in ("forked", "model")
        }
        problems = [f"{name} {done.ending()}{done.excerpt()}" for name, done in (steps | runs).items() if not done.ok]
        problems += [f"{name} changed the output" for name, done in runs.items() if done.output != expected]
        decisions = steps["the model build"].output.count("[-Rpass=forkwise")
        return Checked(seed, len(read_log(top / scope)), decisions, next(iter(problems), None))
