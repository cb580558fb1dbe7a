"""Makes the build that a set of choices stands for, with the profile that it needs."""

import functools
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from compilers.llvm import options, pgo, plugins
from compilers.llvm.builds import Variant
from compilers.llvm.compiler import LlvmCompiler
from compilers.llvm.linked import Linked
from compilers.llvm.plans import read_log
from compilers.llvm.recipes import PROFILE_OPTIONS, Parts, Recipe
from compilers.native import digest, shared_cache
from compilers.policy_file import policy_with
from compilers.runtime.allocator import mimalloc
from compilers.runtime.library import runtime_library
from compilers.subject import INSTRUMENTED_SLOWDOWN
from corpus.errors import ProgramError
from learning.inlining.size_search import SizeSearch
from learning.tuning.space import CALLS, LAYOUT, PASSES, Choices, Site
from learning.tuning.trials import Trial
from timing.workload import runner
from warehouse.files import key_of
from workflows import policies
from workflows.tuning.bench import Bench, Candidate
from workflows.tuning.sizes import sized

PGO, IN_CONTEXT = "pgo", "context"
_ANSWERS = "answers.txt"
# For builds that are never delivered. Debug information changes no code, and takes up to a fifth of the time.
_NO_DEBUG = "-g0"
PROFILING = Variant("profiling", ["-fprofile-generate", *PROFILE_OPTIONS, _NO_DEBUG])
# Compiled code passes far more counters than this in a second. A shorter run says nothing either way.
_LEAST_COUNTS_A_SECOND, _TELLING_SECONDS = 100_000, 0.02


@dataclass(frozen=True)
class Built:
    recipe: Recipe
    linked: Linked
    seconds: float

    @property
    def binary(self) -> str:
        return digest(self.linked.binary, repr(self.recipe.env))

    def candidate(self, layout: int | None = None) -> Candidate:
        """Without a layout it is the program that the user's build gives."""
        exe = self.linked.exe if layout is None else self.linked.layout(layout)
        return Candidate(exe, self.recipe.env, is_plain=self.linked.build.variant.label == "plain")

    def quick_candidate(self, layout: int) -> Candidate:
        """In that layout, unless making it would mean repeating the LTO."""
        return self.candidate(layout if self.linked.shuffles_quickly else None)

    def trial(self, choices: Choices, strategy: str) -> Trial:
        costs: dict[str, Any] = {"code_bytes": self.linked.code_bytes, "build_seconds": self.seconds}
        return Trial(choices, strategy, binary=self.binary, is_whole=self.linked.is_whole, **costs)

    def log(self) -> list[dict[str, Any]]:
        """What the tuned plugin found in each file, if it was asked."""
        return read_log(self.linked.build.folder)


def model_files() -> dict[tuple[str, ...], bytes]:
    """The policy in use, narrowed to each set of heuristics that the space offers."""
    policy = policies.selected("llvm")
    present = {*policy.on, *policy.off}
    offered = (tuple(setting.models) for setting in options.OPTIONS["models"].values.values())
    return {
        names: policies.selected("llvm", None, names, sorted(present - set(names))).file.read_bytes()
        for names in offered
        if present.issuperset(names)
    }


def prepare(llvm: LlvmCompiler, models: Mapping[tuple[str, ...], bytes]) -> Parts:
    """Only the first call with a toolchain takes time."""
    toolchain, build_cache = llvm.toolchain, shared_cache()
    built = {names: llvm.policy_plugin(policy_with(build_cache, data)) for names, data in models.items()}
    plugin = functools.partial(plugins.measuring_plugin, toolchain, build_cache)
    later = functools.partial(plugin, "inline"), functools.partial(mimalloc, toolchain, build_cache)
    return Parts(plugin("tuned"), runtime_library(toolchain, build_cache), built, *later)


class Builds:
    def __init__(self, bench: Bench, parts: Parts, offered: Mapping[str, options.Option]) -> None:
        self._bench, self._parts, self.offered, self._builder = bench, parts, offered, bench.builder
        # Whether whole builds are dear. A trial with a profile then leaves the functions that hardly ran unoptimised,
        # and only the first profile counts in every file.
        self.is_lean = False

    def build(self, choices: Choices, *, whole: bool, logged: bool = False) -> Built:
        """Raises ProgramError."""
        started = time.monotonic()
        if not choices and not logged:
            return Built(self._recipe(choices), self._builder.plain, self._bench.build_seconds)
        recipe, folder = self.recipe(choices, whole=whole), self._builder.new_folder()
        variant = recipe.write(folder, with_plugin=logged)
        if logged:
            (folder / "log").mkdir()
            variant = replace(variant, env={"FORKWISE_TUNING_LOG": str(folder / "log")})
        lean = () if whole else self._lean_flags(choices)
        variant = replace(variant, flags=[*variant.flags, *lean])
        key = None if logged else lambda unit: recipe.key(unit) + "".join(lean)
        linked = self._builder.build(folder, variant, key, whole=whole)
        linked.is_whole = linked.is_whole and not lean
        return Built(recipe, linked, time.monotonic() - started)

    def _lean_flags(self, choices: Choices) -> tuple[str, ...]:
        """A profile in context fits only the code that was optimised as when it was counted."""
        return (_NO_DEBUG, *pgo.LEAN * (dict(choices).get(PGO) not in (None, IN_CONTEXT))) * self.is_lean

    def relinking_options(self, choices: Choices) -> set[str]:
        """Those that this build can change without compiling any file again."""
        if "lto" not in dict(choices):
            return set()
        return {name for name, option in self.offered.items() if all(s.only_relinks for s in option.values.values())}

    def with_own_profile(self, choices: Choices) -> set[str]:
        """Those without which a build needs another profile."""
        return {
            name for name, value in choices if name in self.offered and self.offered[name].values[value].own_profile
        }

    def recipe(self, choices: Choices, *, whole: bool, counts_selects: bool = False) -> Recipe:
        recipe = replace(self._recipe(choices), counts_selects=counts_selects)
        if PGO not in dict(choices):
            return recipe
        counted = replace(
            recipe, settings=[s for s in recipe.settings if s.own_profile], passes=(), sites=[], order=None
        )
        whole = whole or self._builder.hot_share == 1
        counts_all = self._builder.hot_share == 1 or (not self.is_lean and (whole or not counted.settings))
        recipe = replace(recipe, profile=self._profile(counted, "-fprofile-generate", counts_all))
        if dict(choices)[PGO] == IN_CONTEXT:
            recipe = replace(recipe, profile=self._profile(recipe, "-fcs-profile-generate", whole))
        return recipe

    def _recipe(self, choices: Choices) -> Recipe:
        settings = [self.offered[name].values[value] for name, value in choices if name in self.offered]
        sites = [
            {"name": name, "unit": site.unit, "symbol": site.symbol, "shape": site.shape, "actions": value.split(",")}
            for name, value in choices
            if (site := Site.named(name))
        ]
        passes = [step for step in dict(choices).get(PASSES, "").split(",") if step]
        texts = {name: self.text_file(key).read_text() for name, key in choices if name in (CALLS, LAYOUT)}
        return Recipe(
            self._bench.program.name,
            self._parts,
            settings,
            passes,
            sites,
            answers=texts.get(CALLS),
            order=texts.get(LAYOUT),
        )

    def text_file(self, key: str) -> Path:
        return self._bench.subject.store.artefacts.path("answers", key_of(key)) / _ANSWERS

    def size_search(self, choices: Choices) -> SizeSearch:
        """Of the inliner's answers in this build. Raises ProgramError."""
        recipe = replace(self.recipe(choices, whole=True), answers="")
        return SizeSearch(functools.partial(sized, self._builder, recipe.write, None), self._bench.subject.timer.seed)

    def store_text(self, text: str) -> str:
        """Gives the value of the choice that stands for it."""
        key = key_of(text)
        self._bench.subject.store.artefacts.ensure("answers", key_of(key), lambda f: (f / _ANSWERS).write_text(text))
        return key

    def _profile(self, recipe: Recipe, flag: str, whole: bool) -> Path:
        subject, program = self._bench.subject, self._bench.program

        def count(kept: Path) -> None:
            variant = recipe.write(folder := self._builder.new_folder())
            flags = [*variant.flags, flag, *(() if recipe.profile else recipe.profile_options), _NO_DEBUG]
            link = [*variant.link_flags, *pgo.early_exit_flags(self._parts.runtime)]
            variant = replace(variant, label="profiling", flags=flags, link_flags=link)
            linked = self._builder.build(folder, variant, lambda _: repr([*flags, *variant.exe_flags]), whole=whole)
            # Other threads are building, and the bench's own copy of the files is for one run at a time.
            cores = subject.timer.cores.all() if self._bench.is_parallel else subject.timer.cores.one()
            with cores, runner(program.manifest, self._builder.plain.build.tree) as workload:
                outcome = workload.run(linked.exe, "train", pgo.environment(kept), INSTRUMENTED_SLOWDOWN)
            self._builder.discard(linked)
            where, finished = f"{program.manifest.path}: [run] train", outcome.finished
            if not outcome.ok:
                raise ProgramError(f"{where} {finished.ending()} in the profiling build.{finished.excerpt()}")
            profile = pgo.merged(subject.compiler.toolchain, shared_cache(), kept, *filter(None, [recipe.profile]))
            if not profile or (whole and self._misses_the_work(profile)):
                raise ProgramError(
                    f"{where} left a profile of almost none of its work. A process that is killed writes no counts,"
                    " and neither do other programs and the system's libraries."
                )

        def key(is_whole: bool) -> str:
            inputs = program.key, subject.compiler.toolchain.identity, recipe.key(""), recipe.sites
            return key_of(*inputs, flag, is_whole, self._parts.runtime.name)

        # A profile in context fits only a build of the same files.
        whole = whole or (not recipe.profile and subject.store.artefacts.has("profiles", key(True)))
        return subject.store.artefacts.ensure("profiles", key(whole), count) / pgo.PROFILE_FILE

    def _misses_the_work(self, profile: Path) -> bool:
        """Such a profile would have the hot code compiled as cold."""
        plain = self._bench.reference["train"].finished
        seconds, counts = (
            plain.cpu_seconds - plain.system_seconds,
            pgo.counts(self._bench.subject.compiler.toolchain, profile),
        )
        return seconds > _TELLING_SECONDS and sum(counts.values()) < _LEAST_COUNTS_A_SECOND * seconds
