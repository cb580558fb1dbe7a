"""Builds many variants of one program, and compiles only what each changes."""

import functools
import itertools
import os
import shutil
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from compilers.cc import replay
from compilers.cc.builds import CcBuild, Variant
from compilers.cc.linked import Linked
from compilers.cc.wrappers import unoptimised
from compilers.native import digest, numbered_folders
from corpus.errors import ProgramError
from corpus.units import Unit
from timing import process
from timing.limits import memory_bytes

# A variant's compilation may take this many times as long as the whole plain build, and this many seconds.
_PATIENCE, _LEAST_SECONDS = 20, 60


class Rebuilder:
    """Until `focus_on` is called, every build is a whole one."""

    def __init__(self, template: CcBuild, ahead: Variant | None = None) -> None:
        """Makes the plain build. It and all others lie under the template's folder.

        One large file would leave cores idle, so `ahead` is compiled beside it, under the key `repr` of its flags.
        """
        self._scratch, self.new_folder = template.folder, numbered_folders(template.folder)
        self._objects: dict[tuple[int, str], Path] = {}
        self._hot: set[int] | None = None
        folder = self.new_folder()
        is_command = bool(template.manifest.build.command)
        plain = replace(template, folder=folder)
        plain = plain.recording() if is_command else plain
        units = plain.units()
        early = replace(template, folder=self.new_folder(), variant=ahead) if ahead else None

        self._seconds = [0.0] * plain.steps(units)

        def compile_one(job: tuple[CcBuild, int]) -> None:
            build, step = job
            if build is plain:
                self._seconds[step] = plain.compile(step, units)
                return
            with suppress(ProgramError):
                build.compile(step, units)
                self._objects[step, repr(build.variant.flags)] = build.object(step)

        steps = sorted(range(plain.steps(units)), key=lambda step: -_size(units[step]) if units else 0)
        jobs = [(build, step) for step in steps for build in (plain, early if units else None) if build]
        process.in_parallel(compile_one, jobs)
        plain.finish()
        recorded = replay.recorded(plain) if is_command else None
        self.units = recorded.units if recorded else units
        # A precompiled header suits only its own flags.
        is_whole_only = any(path.suffix in (".pch", ".gch", ".pcm") for path in plain.tree.top.rglob("*"))
        self._replay = None if is_whole_only else recorded
        self.plain = Linked(plain, plain.link(), is_whole=True)
        # All that the plain build gives to any file, and to the link.
        compiling = [flag for unit in self.units for flag in unit.flags] or list(plain.manifest.build.command_flags)
        self.flags = [*self.plain.link.words, *compiling]
        limits = process.Limits(_LEAST_SECONDS + _PATIENCE * sum(self._seconds), memory_bytes() // 2)
        self._template = replace(plain, limits=limits, own_flags=self.flags, unoptimised=unoptimised(self.units))

    @property
    def hot_share(self) -> float:
        """Roughly how much of a whole build's time goes into the hot files."""
        if self._hot is None:
            return 1.0
        if self._replay:
            return sum(_size(self.units[step]) for step in self._hot) / (sum(map(_size, self.units)) + 1)
        return sum(self._seconds[step] for step in self._hot) / sum(self._seconds)

    def also_link(self, products: Collection[str]) -> None:
        """Trials must replace these too, since the workloads use them. It comes before `focus_on`."""
        if self._replay and products and (found := replay.recorded(self.plain.build, products)):
            self._replay, self.units = found, found.units

    def relinked(self) -> list[Path]:
        """The plain build's products that a trial replaces without running the command."""
        return self._replay.changed_by(self._hot) if self._replay and self._hot else []

    def top(self, folder: Path, *, whole: bool) -> Path:
        """Where the compiler will find the sources, for a build in this folder."""
        if self.runs_command(whole=whole):
            return replace(self._template, folder=folder).tree.top
        return self._template.tree.top

    def focus_on(self, names: Collection[str] | None) -> None:
        """Let other files keep their plain objects, unless a whole build is asked for. None undoes it."""
        if self._template.manifest.build.command and not self._replay:
            return
        self._hot = {step for step, unit in enumerate(self.units) if self._template.unit_name(unit) in (names or ())}
        if self._hot and self._replay:
            self._hot |= self._replay.linked_from_source()
        # Leaving out little would not pay for building the winner twice.
        if not self._hot or (not self._replay and self.hot_share > 0.75):
            self._hot = None

    def build(self, folder: Path, variant: Variant, key: Callable[[str], str] | None, *, whole: bool) -> Linked:
        """A file whose `key` was compiled before is not compiled again. Raises ProgramError."""
        if "-flto=thin" in variant.flags and not whole:
            variant = replace(variant, link_flags=[*variant.link_flags, *self._thinlto_cache(variant, folder)])
        build = replace(self._template, folder=folder, variant=variant)
        linked = functools.partial(Linked, build, shuffles=self.plain.shuffles)
        if self.runs_command(whole=whole):
            build.make()
            return linked(build.link(), is_whole=True)
        if self._replay:
            # The sources are those of the plain build's copy.
            build = replace(build, variant=replace(variant, flags=[*variant.flags, self._template.same_names]))
        steps = sorted(range(len(self.units)) if whole or self._hot is None else self._hot)

        def obtain(step: int) -> None:
            wanted = (step, key(self._template.unit_name(self.units[step]))) if key else None
            if wanted and (made := self._objects.get(wanted)) and made.exists():
                os.link(made, build.object(step))
            else:
                build.compile(step, self.units)
            if wanted:
                self._objects[wanted] = build.object(step)

        process.in_parallel(
            obtain, sorted(steps, key=lambda step: -_size(self.units[step]) if self._replay else -self._seconds[step])
        )
        if self._replay:
            main, *others = self._replay.links_with(build, steps)
            for link in others:
                build.run_link(link, link.output)
            return linked(main, is_whole=False)
        for step in set(range(len(self.units))) - set(steps):
            os.link(self._template.object(step), build.object(step))
        return linked(build.link(), is_whole=len(steps) == len(self.units))

    def _thinlto_cache(self, variant: Variant, folder: Path) -> list[str]:
        """Unchanged modules are not compiled again. Their keys lack some options, and the linker's profile."""
        words = (
            word for flag, word in itertools.pairwise(["", *variant.flags]) if flag == "-mllvm" or "profile" in word
        )
        key = digest(*(word.replace(str(folder), "") for word in words))
        return ["-Xlinker", f"--thinlto-cache-dir={self._scratch / 'thinlto' / key}"]

    def discard(self, linked: Linked) -> None:
        if linked is not self.plain:
            shutil.rmtree(linked.build.folder, ignore_errors=True)

    def runs_command(self, *, whole: bool) -> bool:
        return bool(self._template.manifest.build.command) and (whole or self._hot is None)


def _size(unit: Unit) -> int:
    return (unit.directory / unit.source).stat().st_size
