"""Turns a manifest into the files to compile, each with its flags."""

import glob
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from corpus.clang_options import options_of
from corpus.compile_database import Entry, read_database
from corpus.errors import ProgramError
from corpus.manifest import Manifest

_CXX_SUFFIXES = frozenset({".cc", ".cpp", ".cxx", ".c++", ".cp", ".C", ".CPP"})
SOURCE_SUFFIXES = _CXX_SUFFIXES | {".c", ".s", ".S"}


@dataclass(frozen=True)
class Unit:
    """One compilation: `source` and the paths in `flags` are relative to `directory`, or absolute."""

    source: str
    directory: Path
    flags: tuple[str, ...]
    cxx: bool
    # Their words are in `flags`.
    response_files: tuple[Path, ...] = ()


def compile_units(manifest: Manifest, root: Path) -> list[Unit]:
    """The units of the program that `lay_out` put at `root`. Those of a compile database stay in the user's tree."""
    if manifest.build.sources:
        units = _listed_units(manifest, root)
    elif manifest.build.compile_commands:
        units = _database_units(manifest, manifest.path.parent / manifest.build.compile_commands)
    else:
        raise ProgramError(f"{manifest.path}: is built by a command, so it lists no files. Use [build] sources.")
    if not units:
        raise ProgramError(f"{manifest.path}: [build] exclude leaves nothing to compile. Narrow it.")
    return sorted(units, key=lambda unit: (unit.source, unit.directory))


def _listed_units(manifest: Manifest, root: Path) -> list[Unit]:
    units = []
    for source in expand(manifest, "sources", root) - expand(manifest, "exclude", root):
        cxx = is_cxx(source, manifest.build.flags)
        # A leading dash would make the name an option.
        name = f"./{source}" if source.startswith("-") else source
        units.append(Unit(name, root, for_language(manifest.build.flags, cxx), cxx))
    return units


def expand(manifest: Manifest, key: str, root: Path) -> set[str]:
    """The source files that the globs under this key of [build] match."""
    java = manifest.build.is_java
    suffixes, language, example = ({".java"}, "Java", "java") if java else (SOURCE_SUFFIXES, "C or C++", "c")
    found: set[str] = set()
    for pattern in getattr(manifest.build, key):
        sources = {n for n in matches(pattern, root) if Path(n).suffix in suffixes and (root / n).is_file()}
        if not sources:
            raise ProgramError(
                f"{manifest.path}: [build] {key} {pattern!r} matches no {language} file. "
                f'Give a path relative to the manifest, such as "src/*.{example}".'
            )
        found.update(map(os.path.normpath, sources))
    return found


def class_path(manifest: Manifest, root: Path) -> list[Path]:
    """The jars and folders, in the manifest's order."""
    found: list[Path] = []
    for pattern in manifest.build.class_path:
        if not (names := matches(pattern, root)):
            raise ProgramError(
                f"{manifest.path}: [build] class_path {pattern!r} matches nothing. "
                'Give a list of jars or folders relative to the manifest, such as ["app.jar", "lib/*.jar"].'
            )
        found += (root / name for name in sorted(names))
    return found


def matches(pattern: str, root: Path) -> list[str]:
    # Path.glob can neither take an absolute pattern nor leave out hidden files.
    names = glob.glob(glob.escape(pattern), root_dir=root)  # noqa: PTH207
    return names or glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207


def _database_units(manifest: Manifest, database: Path) -> list[Unit]:
    if database.is_dir():
        database /= "compile_commands.json"
    entries = [
        entry
        for entry in read_database(database)
        if Path(entry.file).suffix in SOURCE_SUFFIXES and not entry.precompiles
    ]
    if not entries:
        raise ProgramError(f"{database}: lists no C or C++ compilation. Generate it again from a clean build.")
    folder = manifest.path.parent
    excluded = {(folder / name).resolve() for name in expand(manifest, "exclude", folder)}
    units: dict[Path, Unit] = {}
    for entry in entries:
        path = (entry.directory / entry.file).resolve()
        # A file built twice, as for a static and a shared library, can be linked only once.
        if path in units or path in excluded:
            continue
        for needed in (entry.directory, path):
            if not needed.exists():
                raise ProgramError(f"{database}: names {needed}, which does not exist. Generate the file again.")
        if gone := [file for file in entry.response_files if not file.is_file()]:
            raise ProgramError(
                f"{database}: the command for {entry.file} reads the response file {gone[0]}, which does not exist. "
                "Build again so that it is kept (with Ninja: -d keeprsp), or use [build] command."
            )
        cxx = is_cxx(entry.file, entry.flags, entry.compiler)
        flags = entry.flags + _added_flags(manifest, entry, cxx)
        units[path] = Unit(entry.file, entry.directory, flags, cxx, entry.response_files)
    return list(units.values())


def _added_flags(manifest: Manifest, entry: Entry, cxx: bool) -> tuple[str, ...]:
    """Flags that the manifest spells out always apply; the default -O3 only where the database sets no level."""
    if "flags" not in manifest.build.model_fields_set and any(o.name.startswith("-O") for o in options_of(entry.flags)):
        return ()
    return for_language(manifest.build.flags, cxx)


def is_cxx(source: str, flags: Sequence[str], compiler: str = "") -> bool:
    own = (option for option in options_of(flags) if not option.passed_by)
    languages = [option.value or option.name[2:] for option in own if option.name.startswith("-x")]
    if languages and languages[-1] != "none":
        return languages[-1].startswith("c++")
    return Path(source).suffix in _CXX_SUFFIXES or "++" in Path(compiler).name


def for_language(flags: Sequence[str], cxx: bool) -> tuple[str, ...]:
    return tuple(flag for flag in flags if not flag.startswith(("-std=", "--std=")) or ("++" in flag) == cxx)
