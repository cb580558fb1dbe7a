"""Learns from one run of a build command how it compiles each file, so that single files can be compiled again."""

import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from compilers.llvm.builds import Build
from compilers.llvm.links import Link
from corpus.compile_database import read_database
from corpus.errors import ProgramError
from corpus.units import Unit
from timing import process

_FRAGMENTS = "compilations"


def recording_flags(folder: Path) -> list[str]:
    """Makes the compilers of the build in this folder note their commands."""
    return ["-gen-cdb-fragment-path", str(folder / _FRAGMENTS)]


@dataclass(frozen=True)
class Replay:
    """`outputs` has each unit's object."""

    units: list[Unit]
    outputs: list[Path]
    link: Link

    def linked_from_source(self) -> set[int]:
        """The units that the link itself compiles."""
        named = set(map(self.link.path, self.link.words))
        return {step for step, unit in enumerate(self.units) if _source(unit) in named}

    def link_with(self, build: Build, steps: Sequence[int]) -> Link:
        """Each new object takes the place of the old one, also within an archive, so the link order stays.

        Raises ProgramError if an old one is not to be found.
        """
        new = {path: step for step in steps for path in (_source(self.units[step]), self.outputs[step])}
        files = list(map(self._input, self.link.words))
        left = set(steps) - {new[file] for file in files if file in new}
        replaced = {path: build.object(step) for path, step in new.items()}
        for archive in dict.fromkeys(file for file in files if left and file.suffix == ".a" and file.is_file()):
            if inside := self._members(build, archive, left):
                replaced[archive] = self._copy_with(build, archive, inside, len(replaced))
                left -= inside
        if left:
            raise ProgramError(f"the link does not name the object of {self.units[min(left)].source}")
        words = [str(replaced.get(file, word)) for word, file in zip(self.link.words, files, strict=True)]
        return replace(self.link, words=["-Qunused-arguments", *words], output=build.folder / "program")

    def _input(self, word: str) -> Path:
        folders = (folder[2:] for folder in self.link.words if word.startswith("-l") and folder.startswith("-L"))
        archives = (self.link.path(f"{folder}/lib{word[2:]}.a") for folder in folders)
        return next(filter(Path.is_file, archives), self.link.path(word))

    def _members(self, build: Build, archive: Path, steps: set[int]) -> set[int]:
        """A member has only a file's name, which must not stand for two units."""
        members = process.run([build.toolchain.tool("llvm-ar"), "t", archive]).output.splitlines()
        names = [path.name for path in self.outputs]
        return {step for step in steps if members.count(names[step]) == names.count(names[step]) == 1}

    def _copy_with(self, build: Build, archive: Path, steps: set[int], number: int) -> Path:
        (folder := build.folder / f"archive{number}").mkdir()
        for step in steps:
            os.link(build.object(step), folder / self.outputs[step].name)
        members, copy = list(folder.iterdir()), Path(shutil.copy(archive, folder))
        if not (finished := process.run([build.toolchain.tool("llvm-ar"), "rs", copy, *members])).ok:
            raise ProgramError(f"{archive.name} cannot be changed:{finished.excerpt()}")
        return copy


def _source(unit: Unit) -> Path:
    return Path(os.path.normpath(unit.directory / unit.source))


def recorded(build: Build) -> Replay | None:
    fragments = sorted((build.folder / _FRAGMENTS).glob("*.json"), key=lambda path: path.stat().st_mtime_ns)
    if not fragments:
        return None
    try:
        # A command with several sources writes a line for each.
        records = [json.loads(line.rstrip(",")) for path in fragments for line in path.read_text().splitlines()]
    except ValueError:
        return None
    (database := build.folder / "compile_commands.json").write_text(json.dumps(records))
    found: dict[Path, tuple[Unit, Path]] = {}
    for entry, record in zip(read_database(database), records, strict=True):
        unit = Unit(entry.file, entry.directory, entry.flags, cxx=any("++" in flag for flag in entry.flags[:2]))
        # Configuration scripts remove the probes that they compile.
        if _source(unit).exists():
            output = Path(os.path.normpath(entry.directory / record.get("output", entry.file)))
            found[_source(unit)] = unit, output
    return Replay([unit for unit, _ in found.values()], [output for _, output in found.values()], build.link())
