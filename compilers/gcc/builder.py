"""Makes the build that a set of choices stands for with GCC, and the profile that it needs."""

import functools
import re
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from compilers import parts
from compilers.builder import Counts, Description, Rebuilt
from compilers.cc import own_flags, replay
from compilers.cc.bench import CcBench
from compilers.cc.builder import NO_DEBUG, CcBuilder, CcBuilt, facts_of
from compilers.cc.builds import Variant
from compilers.cc.wrappers import level_of
from compilers.gcc import files, options, profile
from compilers.gcc.delivery import delivered
from compilers.gcc.toolchain import Gcc
from compilers.native import digest, shared_cache
from compilers.options import PGO, Setting
from compilers.runtime.library import early_exit_flags, heap_archives, runtime_library
from compilers.tuner import Files, Wishes
from corpus.units import Unit
from learning.tuning.space import Choices, local, option_and_unit
from warehouse.files import key_of

# So many of the hottest files get choices of their own.
_LOCAL_FILES = 3


@dataclass(frozen=True)
class Recipe:
    """`local` has the flags of single files, by their names."""

    settings: Sequence[Setting]
    local: Mapping[str, Sequence[str]]
    profile: Path | None = None

    def key(self, name: str) -> str:
        """All that decides the object of the file with this name."""
        compiled = [(s.flags, s.headers, s.executables_only) for s in self.settings if s.flags or s.headers]
        return digest(repr([compiled, self.local.get(name), bool(self.local), self.profile]))


@dataclass(frozen=True, kw_only=True)
class GccBuilt(CcBuilt):
    recipe: Recipe


def _fuses(flags: Sequence[str]) -> bool:
    """Unlike clang, GCC fuses multiplications across statements, except in ISO C or if it is told not to."""
    return not any(re.match(r"-ffp-contract=|-std=(c\d|iso)|-ansi$", flag) for flag in flags)


class GccBuilder(CcBuilder[GccBuilt]):
    def __init__(self, bench: CcBench, gcc: Gcc, wishes: Wishes) -> None:
        self._gcc, flags, plain = gcc, bench.builder.flags, bench.builder.plain
        super().__init__(bench, options.offered(gcc, wishes.opted_in, flags, bench.symbols), wishes)
        if any(_fuses(unit.flags) for unit in bench.builder.units):
            self.reordering_flag = own_flags.reordering_flag([*flags, "-ffp-contract=fast"], wishes.opted_in)
        self.plain = GccBuilt(recipe=Recipe((), {}), **facts_of(plain, {}, bench.build_seconds))
        compilations: dict[str, list[Unit]] = defaultdict(list)
        for unit in plain.build.units() or replay.compilations_of(plain.build).values():
            compilations[plain.build.unit_name(unit)].append(unit)
        self._files = files.files_of(compilations, bench.program.manifest.path.parent)
        self._names = {file.unit: file.name for file in self._files}
        # A file that is built without optimisation stays so.
        bare = (unit for unit, ways in compilations.items() if {None, "-O0"} & set(map(level_of, ways)))
        self._unoptimised = {self._names[unit] for unit in bare}

    def build(self, choices: Choices, *, whole: bool) -> GccBuilt:
        if not choices:
            return self.plain
        started, recipe = time.monotonic(), self._recipe(choices)
        recipe = replace(recipe, profile=self.profile(choices) if PGO in dict(choices) else None)
        variant = self._variant(recipe, folder := self._builder.new_folder())
        quick = [NO_DEBUG] * (not whole and self.hot_share < 1)
        variant = replace(variant, flags=[*variant.flags, *quick])
        linked = self._builder.build(folder, variant, lambda unit: self._key(recipe, unit, *quick), whole=whole)
        env = {name: value for setting in recipe.settings for name, value in setting.env.items()}
        return GccBuilt(recipe=recipe, **facts_of(linked, env, time.monotonic() - started))

    def profile(self, choices: Choices) -> Path:
        own = self.with_own_profile(choices)
        recipe = self._recipe(tuple(choice for choice in choices if choice[0] in own))
        runtime = runtime_library(self._gcc, shared_cache())

        def count(kept: Path) -> None:
            variant = self._variant(recipe, folder := self._builder.new_folder(), counts=True)
            flags = [f"-fprofile-generate={folder.parent / 'counts'}", NO_DEBUG]
            flags += ["-fprofile-update=prefer-atomic"] * self.bench.is_parallel
            link = [*variant.link_flags, *early_exit_flags(runtime), "-Wl,-u,__gcov_dump"]
            variant = replace(variant, label="profiling", flags=[*variant.flags, *flags], link_flags=link)
            linked = self._builder.build(folder, variant, lambda unit: self._key(recipe, unit, *flags), whole=True)
            self._count(linked.exe, profile.environment(kept))
            self._builder.discard(linked)
            self._require_the_work(kept if any(kept.glob("*.gcda")) else None)

        key = key_of(self.bench.program.key, self._gcc.identity, repr(recipe), self._script(recipe), runtime.name)
        return self.bench.subject.store.artefacts.ensure("profiles", key, count)

    def counts(self, stored: Path) -> Counts:
        return profile.counts(stored)

    def describe(self, built: GccBuilt, choices: Choices) -> Description:
        units = {file.profile: file.unit for file in self._files}
        return self._described_by_profile(built, choices, lambda function: units.get(function.partition(":")[0]))

    def focus_on(self, description: Description, *, needs_sizes: bool) -> None:
        super().focus_on(description, needs_sizes=needs_sizes)
        if len(self._names) > 1:
            self._offer_locally(
                [self._names[unit] for unit in description.hot_files[:_LOCAL_FILES] if unit in self._names]
            )

    def known(self, choices: Mapping[str, str]) -> Choices:
        self._offer_locally([unit for name in choices if (unit := option_and_unit(name)[1]) in self._names.values()])
        return super().known(choices)

    def _offer_locally(self, names: Sequence[str]) -> None:
        for option in (name for name in options.FOR_FILES if name in self.offered):
            # A file may also keep the level that the rest of the program leaves.
            levels = {v: s for v, s in options.OPTIONS["level"].values.items() if v != "Os"}
            stated = replace(self.offered[option], values=levels) if option == "level" else self.offered[option]
            self.offered |= {local(option, name): stated for name in names if name not in self._unoptimised}

    def deliver(self, built: GccBuilt, folder: Path) -> Files:
        variant = self._variant(built.recipe, folder, copies=True)
        found = delivered(self._gcc, self.bench.program.manifest, self._builder.units, variant, folder)
        return replace(found, env=built.env)

    def built_by(self, folder: Path, choices: Mapping[str, str]) -> Rebuilt:
        variant = Variant("tuned", env={"FORKWISE_GCC": str(self._gcc.cc)}, tuned=folder)
        return Rebuilt(self._builder.build(self._builder.new_folder(), variant, None, whole=True).exe)

    def _recipe(self, choices: Choices) -> Recipe:
        whole, own = [], dict[str, list[str]]()
        for name, setting in self.settings(choices).items():
            if unit := option_and_unit(name)[1]:
                own.setdefault(unit, []).extend(setting.flags)
            else:
                whole.append(setting)
        return Recipe(whole, own)

    def _key(self, recipe: Recipe, unit: str, *more: str) -> str:
        return digest(recipe.key(self._names.get(unit, unit)), *more)

    def _script(self, recipe: Recipe) -> str:
        return files.script(self._files, recipe.local)

    def _variant(self, recipe: Recipe, folder: Path, *, counts: bool = False, copies: bool = False) -> Variant:
        """Puts what the flags name into the folder."""
        place = functools.partial(parts.place, copies=copies)
        usual, for_executables = ([s for s in recipe.settings if s.executables_only == kind] for kind in (False, True))
        flags, env = [word for setting in usual for word in setting.flags], {}
        flags += parts.header_flags(usual, folder)
        if recipe.profile:
            name = f"profile-{digest(*sorted(recipe.profile.glob('*.gcda')))}"
            flags += [f"-fprofile-use={place(recipe.profile, folder / name)}", *profile.USING]
        if recipe.profile or recipe.local or counts:
            (script := folder / f"files-{digest(text := self._script(recipe))}.sh").write_text(text)
            flags, env = [*flags, *files.FLAGS], {files.VARIABLE: str(script)}
        archives = (
            place(path, folder / path.name) for path in heap_archives(self._gcc, shared_cache(), for_executables)
        )
        exe_link = [word for setting in for_executables for word in setting.link]
        return Variant(
            "tuned",
            flags,
            env=env,
            link_flags=[word for setting in usual for word in setting.link],
            exe_flags=[word for setting in for_executables for word in setting.flags],
            exe_link_flags=[*exe_link, *(word for path in archives for word in ("-Xlinker", str(path)))],
        )
