"""Makes the build that a set of choices stands for with Cargo, and the profile that it needs."""

import re
import shutil
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from compilers import parts
from compilers.bench import Bench
from compilers.builder import Builder, Built, Counts, Description, Rebuilt
from compilers.cargo import options, toolchain
from compilers.cargo.builds import CargoBuild, Compilation, last_crate
from compilers.cargo.recipes import Recipe
from compilers.errors import ToolchainError
from compilers.llvm import pgo
from compilers.llvm.options import NO_LOOP_SINKING, UNCOUNTED_SELECTS
from compilers.native import digest, numbered_folders, shared_cache
from compilers.options import LTO, PGO
from compilers.runtime.library import early_exit_flags, heap_archives, runtime_library
from compilers.subject import Subject
from compilers.tuner import Files, Wishes
from corpus.errors import ProgramError
from learning.tuning.space import Choices, local, option_and_unit
from timing.cores import CORES
from timing.tree import is_library
from warehouse.files import key_of

# Each build that runs at the same time needs a copy of the target folder, and the memory of an LTO.
_MOST_AT_ONCE = 8
_LOCAL_CRATES = 3
# A build that compiles a larger share of the crates gets all cores.
_ONE_CORE_SHARE = 0.9
_USING = (NO_LOOP_SINKING, "-no-pgo-warn-mismatch")


@dataclass(frozen=True, kw_only=True)
class CargoBuilt(Built):
    recipe: Recipe
    result: CargoBuild


def own_build(last: Compilation) -> dict[str, Any]:
    lto, is_profiled = (
        last.value("-Clto=") not in (None, "off", "no", "false"),
        last.value("-Cprofile-use=") is not None,
    )
    return {"level": f"opt-level={last.value('-Copt-level=')}", "lto": lto, "pgo": is_profiled}


class CargoBuilder(Builder[CargoBuilt]):
    """Options for LLVM go only to the hot crates and the linked ones, in trials and in the tuned folder alike."""

    def __init__(self, subject: Subject[Any], first: CargoBuild, wishes: Wishes, cleanup: ExitStack) -> None:
        self._rust, self._scratch = first.toolchain, first.folder.parent
        self._new_folder = numbered_folders(self._scratch)
        self._idle, self._change = [first], threading.Condition()
        self._hot: list[str] = []
        self._first, started = first, time.monotonic()
        first.copy_sources()
        first.make(Recipe())
        result = first.result_in(self._new_folder()).checked()
        seconds, last = time.monotonic() - started, last_crate(first.compiled.values(), result.exe)
        self._crates = sorted({found.crate for found in first.compiled.values()}, key=lambda name: (-len(name), name))
        super().__init__(options.offered(self._rust, wishes.opted_in, last.flags), own_build(last))
        self.at_once = min(len(CORES), _MOST_AT_ONCE)
        self.bench = Bench(subject, result.exe, result.tree, cleanup)
        main = str(result.tree.main_product(first.manifest))
        self._products = list(
            dict.fromkeys([main, *result.tree.libraries(first.manifest), *sorted(self.bench.pool.first.used)])
        )
        self.plain = replace(self._built(Recipe(), result, seconds), is_plain=True)
        if (first.tree.root / "Cargo.lock").exists() and not (first.sources.root / "Cargo.lock").exists():
            self.warnings.append("the project has no Cargo.lock, so your build may get other dependencies. Commit one.")

    def build(self, choices: Choices, *, whole: bool) -> CargoBuilt:
        if not choices:
            return self.plain
        recipe = self._recipe(choices)
        if PGO in dict(choices):
            profile = self.profile(choices)
            using = [f"-Cprofile-use={profile}", *_for_llvm([*_USING, *self._counting(choices)])]
            files = {**recipe.files, profile: f"profile-{digest(profile)}.profdata"}
            recipe = replace(recipe, every=[*recipe.every, *using], files=files, renames=True)
        return self.made(recipe, "tuned")

    def discard(self, built: CargoBuilt) -> None:
        if built is not self.plain:
            shutil.rmtree(built.result.folder, ignore_errors=True)

    def profile(self, choices: Choices) -> Path:
        own, runtime = self.with_own_profile(choices), runtime_library(self._rust, shared_cache())
        recipe = self._recipe(tuple(choice for choice in choices if choice[0] in own))
        counting = _for_llvm(self._counting(choices))

        def count(kept: Path) -> None:
            profdata = self._profdata()
            flags = [*recipe.every, f"-Cprofile-generate={self._scratch / 'counts'}", *counting]
            # The counters are placed before LTO, which would only take time.
            profile = {**recipe.profile, **({LTO: "off"} if self.own_build["lto"] else {})}
            linked = _for_linker(early_exit_flags(runtime))
            built = self.made(replace(recipe, profile=profile, every=flags, linked=linked, renames=True), "profiling")
            self._count(built.exe, pgo.environment(kept))
            self.discard(built)
            self._require_the_work(pgo.merged(profdata, shared_cache(), kept))

        key = key_of(
            self.bench.program.key, self._rust.identity, recipe.texts(self._first.profile_names), counting, runtime.name
        )
        return self.bench.subject.store.artefacts.ensure("profiles", key, count) / pgo.PROFILE_FILE

    def counts(self, profile: Path) -> Counts:
        return pgo.counts(self._profdata(), profile)

    def describe(self, built: CargoBuilt, choices: Choices) -> Description:
        # A function that only its crate can call starts with that crate's name. Others have it in their symbols.
        names = "|".join(map(re.escape, self._crates))
        pattern = re.compile(rf"^({names})\.|(?:\d|\$)({names})(?:\d|\.\.)")

        def crate_of(function: str) -> str | None:
            return (found[1] or found[2]) if (found := pattern.search(function)) else None

        return self._described_by_profile(built, choices, crate_of)

    def focus_on(self, description: Description, *, needs_sizes: bool) -> None:
        # Size is gained everywhere, and without a profile no crate is known to be cold.
        self._hot = sorted(self._crates if needs_sizes or not description.hot_files else description.hot_files)
        if options.LEVEL in self.offered and len(self._crates) > 1:
            names = (local(options.LEVEL, crate) for crate in description.hot_files[:_LOCAL_CRATES])
            own = str(self.own_build["level"]).partition("=")[2]
            values = {level: setting for level, setting in options.CRATE_LEVEL.values.items() if level != own}
            self.offered |= dict.fromkeys(names, replace(options.CRATE_LEVEL, values=values))
        with self._change:
            self._idle += [self._first.copied_to(self._new_folder()) for _ in range(self.at_once - len(self._idle))]

    def code_digest(self) -> str:
        result = self.plain.result
        return digest(*(result.code_and_data(result.tree.root / name) for name in self._products))

    def deliver(self, built: CargoBuilt, folder: Path) -> Files:
        for path, name in built.recipe.files.items():
            parts.place(path, folder / name, copies=True)
        return Files(built.recipe.texts(self._first.profile_names), list(built.recipe.files.values()))

    def built_by(self, folder: Path, choices: Mapping[str, str]) -> Rebuilt:
        build = replace(self._first.copied_to(self._new_folder()), purpose="tuned")
        build.make_with(folder.absolute())
        return Rebuilt(build.result_in(self._new_folder(), self._products).checked().exe)

    def _counting(self, choices: Choices) -> list[str]:
        """What both the build that counts and the build that uses the counts need."""
        return [] if any(setting.counts_selects for setting in self.settings(choices).values()) else [UNCOUNTED_SELECTS]

    def _recipe(self, choices: Choices) -> Recipe:
        settings, is_lto = self.settings(choices), LTO in dict(choices) or self.own_build["lto"]
        every, hot, linked, single = list[str](), list[str](), list[str](), dict[str, list[str]]()
        for name, setting in settings.items():
            flags = [*setting.flags, *_for_llvm(setting.llvm)]
            if crate := option_and_unit(name)[1]:
                single.setdefault(crate, []).extend(flags)
            elif setting.counts_selects:
                # It must come after what LTO says of conditional moves.
                linked += flags
            else:
                (every if setting.own_profile else linked if is_lto and setting.is_for_codegen else hot).extend(flags)
        archives = heap_archives(self._rust, shared_cache(), list(settings.values()))
        return Recipe(
            profile={key: value for setting in settings.values() for key, value in setting.cargo.items()},
            every=every,
            hot=hot,
            hot_crates=(self._hot or self._crates) if hot else (),
            local=single,
            linked=linked,
            executable=_for_linker([*(word for s in settings.values() for word in s.link), *map(str, archives)]),
            files={path: path.name for path in archives},
        )

    def made(self, recipe: Recipe, purpose: str) -> CargoBuilt:
        with self._place_for(recipe) as place:
            started, is_small = time.monotonic(), bool(self._hot) and place.work_for(recipe) < _ONE_CORE_SHARE
            (build := replace(place, purpose=purpose, takes_one_core=is_small)).make(recipe)
            result = build.result_in(self._new_folder(), self._products).checked()
        return self._built(recipe, result, time.monotonic() - started)

    def _built(self, recipe: Recipe, result: CargoBuild, seconds: float) -> CargoBuilt:
        files = [result.tree.root / name for name in self._products]
        code = sum(map(result.code_bytes, [files[0], *filter(is_library, files[1:])]))
        facts: dict[str, Any] = {"exe": result.exe, "binary": digest(*files), "code_bytes": code, "env": {}}
        return CargoBuilt(recipe=recipe, result=result, seconds=seconds, **facts)

    @contextmanager
    def _place_for(self, recipe: Recipe) -> Iterator[CargoBuild]:
        """The idle folder that has most of this build already."""
        with self._change:
            self._change.wait_for(lambda: self._idle)
            place = self._idle.pop(min(range(len(self._idle)), key=lambda index: self._idle[index].work_for(recipe)))
        try:
            yield place
        finally:
            with self._change:
                self._idle.append(place)
                self._change.notify()

    def _profdata(self) -> Path:
        try:
            return toolchain.profdata(self._rust)
        except ToolchainError as error:
            raise ProgramError(str(error)) from error


def _for_llvm(words: Sequence[str]) -> list[str]:
    return [f"-Cllvm-args={word}" for word in words]


def _for_linker(words: Sequence[str]) -> list[str]:
    return [f"-Clink-arg={word}" for word in words]
