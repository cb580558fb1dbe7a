"""Learns from one run of a build command how it compiles each file, so that single files can be compiled again."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from compilers.llvm.builds import Build
from compilers.llvm.wrappers import Link
from corpus.compile_database import read_database
from corpus.units import Unit

_FRAGMENTS = "compilations"


def recording_flags(folder: Path) -> list[str]:
    """Makes the compilers of the build in this folder note their commands."""
    return ["-gen-cdb-fragment-path", str(folder / _FRAGMENTS)]


@dataclass(frozen=True)
class Replay:
    """`inputs` has, for each unit, the paths by which a link may name it: its source and its object."""

    units: list[Unit]
    inputs: list[set[Path]]
    link: Link

    def linked_from_source(self) -> set[int]:
        """The units that the link itself compiles."""
        named = {self._path(word) for word in self.link.command}
        return {step for step, unit in enumerate(self.units) if _source(unit) in named}

    def link_with(self, objects: dict[int, Path], flags: Sequence[str]) -> Link:
        """The new objects come first, so the linker has no reason to take the old ones from an archive."""
        replaced = {path for step in objects for path in self.inputs[step]}
        driver, *words = self.link.command
        kept = [word for word in words if self._path(word) not in replaced]
        return replace(self.link, command=[driver, "-Qunused-arguments", *map(str, objects.values()), *kept, *flags])

    def _path(self, word: str) -> Path:
        return Path(os.path.normpath(self.link.directory / word))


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
    found: dict[Path, tuple[Unit, set[Path]]] = {}
    for entry, record in zip(read_database(database), records, strict=True):
        unit = Unit(entry.file, entry.directory, entry.flags, cxx=any("++" in flag for flag in entry.flags[:2]))
        # Configuration scripts remove the probes that they compile.
        if _source(unit).exists():
            output = Path(os.path.normpath(entry.directory / record.get("output", entry.file)))
            found[_source(unit)] = unit, {_source(unit), output}
    return Replay([unit for unit, _ in found.values()], [paths for _, paths in found.values()], build.link())
