"""Makes the build that a set of choices stands for with clang, and the profile that it needs."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from compilers.bench import Candidate
from compilers.builder import Counts, Description, Rebuilt, share_kept
from compilers.cc.builder import NO_DEBUG, CcBuilder, CcBuilt, facts_of
from compilers.cc.builds import Variant
from compilers.llvm import offering, options, pgo, system
from compilers.llvm.bench import ClangBench
from compilers.llvm.delivery import FLAGS, delivered_files
from compilers.llvm.description import described
from compilers.llvm.plans import read_log
from compilers.llvm.recipes import PROFILE_OPTIONS, Parts, Recipe
from compilers.native import shared_cache
from compilers.options import IN_CONTEXT, PGO
from compilers.parts import named_in
from compilers.runtime.library import early_exit_flags
from compilers.tuner import Files, Wishes
from corpus.errors import ProgramError
from learning.tuning.space import CALLS, LAYOUT, PASSES, PLAIN, Choices, Site
from warehouse.files import key_of

_ANSWERS = "answers.txt"
PROFILING = Variant("profiling", ["-fprofile-generate", *PROFILE_OPTIONS, NO_DEBUG])


@dataclass(frozen=True, kw_only=True)
class ClangBuilt(CcBuilt):
    recipe: Recipe

    def quick_candidate(self, layout: int) -> Candidate:
        """Unless making it would mean repeating the LTO."""
        exe = self.linked.layout(layout) if self.linked.shuffles_quickly else self.exe
        return replace(self.candidate(), exe=exe)

    def log(self) -> list[dict[str, Any]]:
        """What the tuned plugin found in each file, if it was asked."""
        return read_log(self.linked.build.folder)

    def applied(self) -> set[str]:
        return {name for record in self.log() for name in record["applied"]}


class ClangBuilder(CcBuilder[ClangBuilt]):
    """In a lean tuning, a trial leaves the functions that hardly ran unoptimised, and few profiles are whole."""

    bench: ClangBench

    def __init__(self, bench: ClangBench, parts: Parts, wishes: Wishes) -> None:
        self._parts, self._toolchain = parts, bench.subject.compiler.toolchain
        offered = offering.offered(self._toolchain, wishes.opted_in, bench.builder.flags, bench.symbols)
        if models := offered.get("models"):
            built = {value: s for value, s in models.values.items() if tuple(s.models) in parts.models}
            offered["models"] = replace(models, values=built)
        super().__init__(bench, offered, wishes)
        self.plain = ClangBuilt(recipe=self._recipe(PLAIN), **facts_of(bench.builder.plain, {}, bench.build_seconds))
        if options.OPENMP in bench.symbols and system.borrowed_openmp(self._toolchain.drivers):
            self.warnings.append(
                "programs that clang builds with OpenMP need LLVM's OpenMP runtime, which this machine lacks. Before"
                f" you build with the tuned folder, install {system.OPENMP_PACKAGES}, and run `forkwise doctor`."
            )

    def build(self, choices: Choices, *, whole: bool, logged: bool = False) -> ClangBuilt:
        started = time.monotonic()
        if not choices and not logged:
            return self.plain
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
        return ClangBuilt(recipe=recipe, **facts_of(linked, recipe.env, time.monotonic() - started))

    def build_to_describe(self, choices: Choices, made: ClangBuilt | None) -> ClangBuilt:
        return self.build(choices, whole=True, logged=True)

    def describe(self, built: ClangBuilt, choices: Choices) -> Description:
        return described(built.log(), self._builder.top(built.linked.build.folder, whole=True), built.seconds)

    def profile(self, choices: Choices, *, counts_selects: bool = False) -> Path:
        if not pgo.is_available(self._toolchain):
            raise ProgramError("this clang lacks llvm-profdata or compiler-rt's profile library.")
        choices = tuple((dict(choices) | {PGO: "on"}).items())
        profile = self.recipe(choices, whole=True, counts_selects=counts_selects).profile
        assert profile
        return profile

    def counts(self, profile: Path) -> Counts:
        return pgo.counts(self._toolchain.profdata, profile)

    def profile_share(self, stored: Path, choices: Mapping[str, str], folder_format: int) -> float:
        fresh = self.profile(self.known(choices), counts_selects=folder_format == 1)
        return share_kept(self.counts(stored), self.counts(fresh))

    def deliver(self, built: ClangBuilt, folder: Path) -> Files:
        variant = built.recipe.write(folder, copies=True) if not built.is_plain else Variant()
        manifest, builder = self.bench.program.manifest, self._builder
        texts = delivered_files(self._toolchain, manifest, builder.units, builder.flags, variant, folder)
        return Files(texts, named_in(texts[FLAGS], folder), built.env)

    def built_by(self, folder: Path, choices: Mapping[str, str]) -> Rebuilt:
        (log := (scratch := self._builder.new_folder()) / "log").mkdir()
        env = {"FORKWISE_TUNING_LOG": str(log), "FORKWISE_CLANG": str(self._toolchain.clang)}
        linked = self._builder.build(scratch, Variant("tuned", env=env, tuned=folder), None, whole=True)
        sites = set(filter(Site.named, choices))
        applied = {name for record in read_log(scratch) for name in record["applied"]} if sites else set()
        return Rebuilt(linked.exe, len(sites & applied) / len(sites) if sites else None)

    def _lean_flags(self, choices: Choices) -> tuple[str, ...]:
        """A profile in context fits only the code that was optimised as when it was counted."""
        return (NO_DEBUG, *pgo.LEAN * (dict(choices).get(PGO) not in (None, IN_CONTEXT))) * self.is_lean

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
        settings = list(self.settings(choices).values())
        sites = [
            {"name": name, "unit": site.unit, "symbol": site.symbol, "shape": site.shape, "actions": value.split(",")}
            for name, value in choices
            if (site := Site.named(name))
        ]
        passes = [step for step in dict(choices).get(PASSES, "").split(",") if step]
        texts = {name: self.text_file(key).read_text() for name, key in choices if name in (CALLS, LAYOUT)}
        return Recipe(
            self.bench.program.name,
            self._parts,
            settings,
            passes,
            sites,
            answers=texts.get(CALLS),
            order=texts.get(LAYOUT),
        )

    def text_file(self, key: str) -> Path:
        return self.bench.subject.store.artefacts.path("answers", key_of(key)) / _ANSWERS

    def store_text(self, text: str) -> str:
        """Gives the value of the choice that stands for it."""
        key = key_of(text)
        self.bench.subject.store.artefacts.ensure("answers", key_of(key), lambda f: (f / _ANSWERS).write_text(text))
        return key

    def _profile(self, recipe: Recipe, flag: str, whole: bool) -> Path:
        subject, program = self.bench.subject, self.bench.program

        def count(kept: Path) -> None:
            variant = recipe.write(folder := self._builder.new_folder())
            flags = [*variant.flags, flag, *(() if recipe.profile else recipe.profile_options), NO_DEBUG]
            link = [*variant.link_flags, *early_exit_flags(self._parts.runtime)]
            variant = replace(variant, label="profiling", flags=flags, link_flags=link)
            linked = self._builder.build(folder, variant, lambda _: repr([*flags, *variant.exe_flags]), whole=whole)
            self._count(linked.exe, pgo.environment(kept))
            self._builder.discard(linked)
            profile = pgo.merged(self._toolchain.profdata, shared_cache(), kept, *filter(None, [recipe.profile]))
            self._require_the_work(profile, whole=whole)

        def key(is_whole: bool) -> str:
            inputs = program.key, subject.compiler.toolchain.identity, recipe.key(""), recipe.sites
            return key_of(*inputs, flag, is_whole, self._parts.runtime.name)

        # A profile in context fits only a build of the same files.
        whole = whole or (not recipe.profile and subject.store.artefacts.has("profiles", key(True)))
        return subject.store.artefacts.ensure("profiles", key(whole), count) / pgo.PROFILE_FILE
