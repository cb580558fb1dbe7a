"""Larger Csmith programs, each built at a random point of the tuner's whole space. Each must print what -O3 does."""

import json
import random
import statistics
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from benchmarks.daily.csmith import SECONDS, SLOWDOWN, first_results, plain_flags
from benchmarks.daily.csmith_programs import RandomProgram, random_program
from compilers.cc.builds import Variant
from compilers.llvm import offering, pgo
from compilers.llvm.builds import Build
from compilers.llvm.compiler import COMPILER as LLVM
from compilers.llvm.features import loop_features
from compilers.llvm.options import OPTIONS
from compilers.llvm.plans import Plan, read_log
from compilers.llvm.recipes import Parts, Recipe
from compilers.llvm.toolchain import Toolchain
from compilers.llvm.tuner import ClangTuner, offered_models, parts_of
from compilers.native import BuildCache
from compilers.options import IN_CONTEXT, NATIVE, PGO, REORDERING, Option
from corpus.errors import ProgramError
from corpus.manifest import load_manifest
from forkwise.output import print_table
from learning.tuning.actions import FUNCTION_ACTIONS, GUARD, INLINE, LOOP_ACTIONS
from learning.tuning.sites import kept_forks
from learning.tuning.space import FORKS, PASSES, Choices, Space
from timing import process
from timing.tree import Tree
from warehouse import locations
from warehouse.files import code_of, key_of
from workflows import policies
from workflows.tuning.request import space_of

WRONG, UNBUILT = "differences", "failed builds"
_ADAPTIVE = "adaptive"
# How likely each option is to be chosen. With few choices, one cannot hide the fault of another.
_SHARES = (0.15, 0.4, 0.7)
_WITH_SITES, _ADAPTING = 0.5, 0.3
# A guard must keep the results whatever it tests for.
_OF_LOOPS, _INLINING = (*LOOP_ACTIONS, *(f"{GUARD}1+is{value}" for value in (0, 1))), 0.2
_CODE = (
    *(f"benchmarks/daily/csmith{part}.py" for part in ("", "_programs", "_tuned")),
    *(f"compilers/llvm/{name}.py" for name in ("builds", "recipes", "wrappers")),
    "learning/tuning/space.py",
)


@dataclass(frozen=True)
class Tuner:
    """`build_cache` has core leases of its own, since nothing here is timed."""

    toolchain: Toolchain
    build_cache: BuildCache
    parts: Parts
    measuring_plugin: Path
    offered: Mapping[str, Option]

    @property
    def space(self) -> Space:
        return space_of(ClangTuner, self.offered, ())

    def every_choice(self) -> list[str]:
        forks = (*_OF_LOOPS, *FUNCTION_ACTIONS, INLINE, _ADAPTIVE)
        values = {**self.space.values, PASSES: self.space.passes, FORKS: forks}
        return [f"{name}={value}" for name, listed in values.items() for value in listed]


@dataclass
class Checked:
    """`covered` has the choices of a build that ran, with those decisions that found their sites."""

    seed: int
    lines: int
    choices: dict[str, str]
    covered: list[str] = field(default_factory=list)
    decisions: int = 0
    failure: str | None = None
    problem: str | None = None


class WrongResultError(Exception):
    pass


def main() -> None:
    tuner = new_tuner(folder := locations.home() / "benchmarks" / "csmith-tuned")
    files = [tuner.parts.plugin, tuner.parts.runtime, *tuner.parts.models.values(), tuner.measuring_plugin]
    key = key_of([file.name for file in files], repr(tuner.offered), tuner.every_choice(), code_of(*_CODE))
    found = [Checked(**row) for row in first_results(folder / key, lambda seed: check(tuner, seed))]
    failures = Counter(result.failure for result in found)
    totals = {
        "programs": len(found),
        "seeds too small or endless": found[-1].seed - len(found),
        "median lines": statistics.median_low(result.lines for result in found),
        "median choices": statistics.median_low(len(result.choices) for result in found),
        "decisions at sites": sum(result.decisions for result in found),
        WRONG: failures[WRONG],
        UNBUILT: failures[UNBUILT],
    }
    print_table(list(totals), [list(totals.values())])
    counts = Counter(choice for result in found for choice in result.covered)
    coverage = sorted((counts[choice], choice) for choice in tuner.every_choice())
    print(f"{len(coverage)} choices. In the fewest programs:", ", ".join(f"{c} ({n})" for n, c in coverage[:5]))
    print("Not offered for these programs on this machine:", ", ".join(sorted(set(OPTIONS) - set(tuner.offered))))
    if idle := _versions_that_cannot_run(tuner):
        print("Built, but this processor runs the plain version in their place:", ", ".join(idle))
    problems = [f"seed {r.seed} with {json.dumps(r.choices)}: {r.problem}" for r in found if r.failure]
    if problems := problems + [f"{choice} was never covered" for count, choice in coverage if not count]:
        raise SystemExit("\n".join(problems))


def new_tuner(folder: Path) -> Tuner:
    toolchain, parts = LLVM.toolchain, parts_of(LLVM, offered_models(policies.with_only))
    offered = offering.offered(toolchain, [NATIVE, REORDERING, *OPTIONS], [], set())
    # A version that cannot run here can still break the compiler or the dispatch.
    offered["versions"] = OPTIONS["versions"]
    return Tuner(toolchain, BuildCache(folder), parts, LLVM.measuring_plugin(), offered)


def _versions_that_cannot_run(tuner: Tuner) -> list[str]:
    runnable = offering.offered(tuner.toolchain, [], [], set()).get("versions")
    return [name for name in OPTIONS["versions"].values if not runnable or name not in runnable.values]


def check(tuner: Tuner, seed: int, choices: Choices | None = None) -> Checked | None:
    """None if the seed gives no program. `choices` take the place of the seed's own, to narrow a failure down."""
    if not (program := random_program(tuner.toolchain, tuner.build_cache.folder / "programs", seed)):
        return None
    chance = random.Random(seed)
    sampled = tuner.space.of(tuner.space.sample(chance, chance.choice(_SHARES)))
    result = Checked(seed, program.source.count("\n"), dict(sampled if choices is None else choices))
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        try:
            applied = _Trial(tuner, program, Path(scratch).resolve()).run(result.choices, chance)
        except (ProgramError, WrongResultError) as error:
            return replace(result, failure=UNBUILT if isinstance(error, ProgramError) else WRONG, problem=str(error))
    covered = {f"{name}={part}" for name, value in result.choices.items() for part in value.split(",")}
    covered |= {f"{FORKS}={actions[0] if len(actions) == 1 else _ADAPTIVE}" for actions in applied}
    return replace(result, covered=sorted(covered), decisions=len(applied))


class _Trial:
    """Builds one program in the steps of a tuning, and compares the result of every build that runs."""

    def __init__(self, tuner: Tuner, program: RandomProgram, top: Path) -> None:
        (top / "main.c").write_text(program.source)
        (manifest := top / "program.toml").write_text(
            f'name = "csmith"\n[build]\nsources = ["main.c"]\nflags = {json.dumps(plain_flags())}\n'
            '[run]\ntrain = ["{exe}"]\nvalidate = ["{exe}"]\n'
        )
        self._tuner, self._expected, self._top = tuner, program.output, top
        sources = Tree(top, top, tuner.build_cache.folder / "failures")
        self._template = Build(
            tuner.toolchain, tuner.build_cache.cores, load_manifest(manifest), sources, Variant(), folder=top
        )

    def run(self, choices: Mapping[str, str], chance: random.Random) -> list[Sequence[str]]:
        """The actions of the decisions that were applied. Raises ProgramError and WrongResultError."""
        settings = [self._tuner.offered[name].values[value] for name, value in choices.items() if name != PASSES]
        recipe = Recipe("csmith", self._tuner.parts, settings, choices[PASSES].split(",") if PASSES in choices else ())
        if PGO in choices:
            counted = replace(recipe, settings=[setting for setting in settings if setting.own_profile], passes=())
            profile = self._profile(counted, "profiling", "-fprofile-generate", *recipe.profile_options)
            recipe = replace(recipe, profile=profile)
        if choices.get(PGO) == IN_CONTEXT:
            recipe = replace(recipe, profile=self._profile(recipe, "context", "-fcs-profile-generate"))
        if chance.random() < _WITH_SITES:
            loops = self._sites(recipe, Plan("count", actions=[*_OF_LOOPS, *FUNCTION_ACTIONS]))
            calls = [call for call in self._sites(recipe, Plan("count calls")) if chance.random() < _INLINING]
            recipe = replace(recipe, sites=[*_decisions(loops, chance), *map(_inlined, calls)])
        (log := self._top / "tuned" / "log").mkdir(parents=True)
        self._compare(self._compiled(recipe, "tuned", [], {"FORKWISE_TUNING_LOG": str(log)}), recipe.env)
        applied = {name for record in read_log(log.parent) for name in record["applied"]}
        return [site["actions"] for site in recipe.sites if site["name"] in applied]

    def _profile(self, recipe: Recipe, label: str, *flags: str) -> Path:
        build = self._compiled(recipe, label, flags, {})
        self._compare(build, pgo.environment(build.folder))
        profile = pgo.merged(
            self._tuner.toolchain.profdata, self._tuner.build_cache, build.folder, *filter(None, [recipe.profile])
        )
        if not profile:
            raise WrongResultError(f"the {label} program wrote no counts")
        return profile

    def _sites(self, recipe: Recipe, plan: Plan) -> list[dict[str, Any]]:
        (folder := self._top / plan.mode.replace(" ", "-")).mkdir()
        env = plan.write(folder, self._top)
        self._compiled(recipe, folder.name, [f"-fpass-plugin={self._tuner.measuring_plugin}", "-emit-llvm"], env)
        return read_log(folder)

    def _compiled(self, recipe: Recipe, label: str, flags: Sequence[str], env: Mapping[str, str]) -> Build:
        (folder := self._top / label).mkdir(exist_ok=True)
        variant = recipe.write(folder)
        variant = replace(variant, label=label, flags=[*variant.flags, *flags], env=env)
        build = replace(self._template, variant=variant, folder=folder)
        build.compile(0, build.units())
        return build

    def _compare(self, build: Build, env: Mapping[str, str]) -> None:
        build.finish()
        done = process.run([build.exe], env=env, timeout=SECONDS * SLOWDOWN)
        if not done.ok or done.output != self._expected:
            raise WrongResultError(
                f"the {build.variant.label} program {done.ending()} and printed {done.output[-200:]!r},"
                f" where -O3 prints {self._expected!r}"
            )


def _decisions(sites: Sequence[Mapping[str, Any]], chance: random.Random) -> list[dict[str, Any]]:
    """One for each loop and for each function with a loop. An action that few sites allow is preferred there."""
    allowing = Counter(action for site in sites for action in site["actions"])
    found = {}
    for site in sites:
        features = dict(zip(loop_features(), map(float, site["features"]), strict=True))
        can_adapt = features["has_exact_trip_count"] and not features["num_calls"]
        for shape, kind in ((site["shape"], _OF_LOOPS), ("", FUNCTION_ACTIONS)):
            if allowed := [action for action in site["actions"] if action in kind]:
                drawn = chance.choices(allowed, [1 / allowing[action] for action in allowed], k=3)
                actions = kept_forks(drawn) if shape and can_adapt and chance.random() < _ADAPTING else drawn[:1]
                if actions:
                    found[site["symbol"], shape] = _decision(site["symbol"], shape, actions)
    return list(found.values())


def _inlined(call: Mapping[str, Any]) -> dict[str, Any]:
    return _decision(call["function"], call["shape"], [INLINE])


def _decision(symbol: str, shape: str, actions: Sequence[str]) -> dict[str, Any]:
    return {"name": f"{symbol}|{shape}", "unit": "main.c", "symbol": symbol, "shape": shape, "actions": list(actions)}
