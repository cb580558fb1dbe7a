"""Learns from one run of a build command how it compiles each file, so that single files can be compiled again."""

import functools
import json
import os
import re
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from compilers.cc import links
from compilers.cc.builds import CcBuild
from compilers.cc.links import Link
from corpus.compile_database import read_database
from corpus.errors import ProgramError
from corpus.units import SOURCE_SUFFIXES, Unit
from timing import process

_THIN = b"!<thin>\n"


@dataclass(frozen=True)
class Replay:
    """`outputs` has each unit's object. `links` are those of the products that the workloads use, the program's first.

    `takes` has, for each link, the units that each of its input files holds.
    """

    plain: CcBuild
    units: list[Unit]
    outputs: list[Path]
    links: list[Link]
    takes: list[dict[Path, set[int]]]

    def linked_from_source(self) -> set[int]:
        """The units that a link itself compiles."""
        named = {path for taken in self.takes for path in taken}
        return {step for step, unit in enumerate(self.units) if _source(unit) in named}

    def changed_by(self, steps: set[int]) -> list[Path]:
        """The products that have to be linked again when these units change."""
        pairs = zip(self.links, self.takes, strict=True)
        return [link.output for link, taken in pairs if any(steps & held for held in taken.values())]

    def links_with(self, build: CcBuild, steps: Sequence[int]) -> list[Link]:
        """The program's link, and those of the others that change. Their products go into the build's own tree.

        Each new object takes the place of the old one, also within an archive, so the link order stays.
        Raises ProgramError if an old one is not to be found.
        """
        if left := set(steps).difference(*(held for taken in self.takes for held in taken.values())):
            raise ProgramError(f"no link names the object of {self.units[min(left)].source}")
        new: dict[Path, Path] = {}
        for file, held in (item for taken in self.takes for item in taken.items()):
            if file not in new and (inside := held & set(steps)):
                is_archive = file.suffix == ".a"
                new[file] = self._copy_with(build, file, inside, len(new)) if is_archive else build.object(min(inside))
        found = []
        for link in dict.fromkeys([0, *(n for n, taken in enumerate(self.takes) if new.keys() & taken.keys())]):
            old = self.links[link]
            words = [str(new.get(_input(old, word), word)) for word in old.words]
            output = build.tree.top / old.output.relative_to(self.plain.tree.top)
            output.parent.mkdir(parents=True, exist_ok=True)
            found.append(replace(old, words=[*build.QUIET, *words], output=output))
        return found

    def _copy_with(self, build: CcBuild, archive: Path, steps: set[int], number: int) -> Path:
        (folder := build.folder / f"archive{number}").mkdir()
        new = {self.outputs[step]: folder / self.outputs[step].name for step in steps}
        copy = folder / archive.name
        if _is_thin(archive):
            new = {self.outputs[step]: build.object(step) for step in steps}
            words = ["qcs", copy, *(new.get(Path(name), name) for name in _members(build, archive))]
        else:
            for step in steps:
                os.link(build.object(step), new[self.outputs[step]])
            words = ["rs", shutil.copy(archive, copy), *new.values()]
        if not (finished := process.run([build.toolchain.binutil("ar"), *map(str, words)])).ok:
            raise ProgramError(f"{archive.name} cannot be changed:{finished.excerpt()}")
        return copy


def recorded(build: CcBuild, others: Collection[str] = ()) -> Replay | None:
    """`others` names more products than the manifest does, by their paths from its folder."""
    compilations = compilations_of(build)
    if not compilations or not build.exe.is_relative_to(build.tree.top):
        return None
    names = [*build.tree.libraries(build.manifest), *sorted(others)]
    products = dict.fromkeys([build.exe, *(Path(os.path.normpath(build.tree.root / name)) for name in names)])
    every = [replace(link, output=path) for path in products if (link := links.link_of(build.folder, path))]
    holding = functools.cache(lambda file: _held(build, file, compilations))
    files = [[file for word in link.words if holding(file := _input(link, word))] for link in every]
    used = {output for inputs in files for file in inputs for output in holding(file)}
    # Libtool compiles each file twice, and a link takes only one of the two.
    linked_sources = {_source(compilations[output]) for output in used}
    outputs = [path for path, unit in compilations.items() if path in used or _source(unit) not in linked_sources]
    step = {output: number for number, output in enumerate(outputs)}
    takes = [{file: {step[output] for output in holding(file)} for file in inputs} for inputs in files]
    return Replay(build, [compilations[output] for output in outputs], outputs, every, takes)


def compilations_of(build: CcBuild) -> dict[Path, Unit]:
    """By their objects."""
    if not (records := build.recorded()):
        return {}
    (database := build.folder / "compile_commands.json").write_text(json.dumps(records))
    found = {}
    for entry, record in zip(read_database(database), records, strict=True):
        unit = Unit(entry.file, entry.directory, entry.flags, cxx=any("++" in flag for flag in entry.flags[:2]))
        # Configuration scripts remove the probes that they compile.
        if _source(unit).exists():
            found[Path(os.path.normpath(entry.directory / record.get("output", entry.file)))] = unit
    return found


def _held(build: CcBuild, file: Path, compilations: dict[Path, Unit]) -> set[Path]:
    """The objects that an input of a link is, holds or is compiled to."""
    if file in compilations:
        return {file}
    if file.suffix != ".a":
        is_source = file.suffix in SOURCE_SUFFIXES
        return set([output for output, unit in compilations.items() if is_source and _source(unit) == file][-1:])
    if not file.is_file():
        return set()
    members = _members(build, file)
    if _is_thin(file):
        return set(map(Path, members)) & compilations.keys()
    # A member has only a file's name, which must not stand for two units.
    named = [output for output in compilations if members.count(output.name) == 1]
    names, data = [output.name for output in named], file.read_bytes()
    held = [o for o in named if (o.read_bytes() in data if o.is_file() else names.count(o.name) == 1)]
    # Of two identical objects, the one that was compiled for a shared library suits either use.
    return set({o.name: o for o in sorted(held, key=lambda o: "-fPIC" in compilations[o].flags)}.values())


def _members(build: CcBuild, archive: Path) -> list[str]:
    """Those of a thin archive are paths."""
    listed = process.run([build.toolchain.binutil("ar"), "t", archive]).output.splitlines()
    return list(map(os.path.normpath, listed))


def _is_thin(archive: Path) -> bool:
    with archive.open("rb") as file:
        return file.read(len(_THIN)) == _THIN


def _input(link: Link, word: str) -> Path:
    folders = (folder[2:] for folder in link.words if word.startswith("-l") and folder.startswith("-L"))
    is_static = any(re.search(r"^-static$|-Bstatic", each) for each in link.words)
    files = (link.path(f"{folder}/lib{word[2:]}{suffix}") for folder in folders for suffix in (".so", ".a")[is_static:])
    return next(filter(Path.is_file, files), link.path(word))


def _source(unit: Unit) -> Path:
    return Path(os.path.normpath(unit.directory / unit.source))
