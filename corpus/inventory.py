"""Lists the user's files that a program depends on."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from corpus import cargo
from corpus.errors import ProgramError
from corpus.manifest import Manifest, read_document
from corpus.units import SOURCE_SUFFIXES, compile_units, matches

MAX_TREE_BYTES = 1_000_000_000
MAX_TREE_ENTRIES = 50_000

_HEADER_SUFFIXES = frozenset({"", ".h", ".hh", ".hpp", ".hxx", ".h++", ".H", ".inc", ".inl", ".ipp", ".tcc", ".def"})
_SKIPPED_MARKERS = (".forkwise-home", ".forkwise-tuning", "pyvenv.cfg", "conda-meta")
_CONFIGURED = ("CMakeCache.txt", "meson-private/coredata.dat")
_PATH_FLAG = re.compile(r"(-I|-iquote|-isystem|-idirafter|-include|-imacros|-L)(.*)")
_QUOTED_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*"([^"\n\0]+)"')


class Inventory:
    """`copied` holds what relative paths reach, folders too; `in_place` holds files that are used where they lie."""

    def __init__(self, manifest: Manifest) -> None:
        self.copied: set[Path] = set()
        self.in_place: set[Path] = set()
        self._manifest = manifest
        self._folder = manifest.path.parent
        self._bytes = 0
        self._searched: set[Path] = set()
        self._left_out = self._products_and_manifests()

        self._add_tree(self._folder, self.copied)
        for name in _named_paths(manifest):
            self._add_named(name)
        for entry in manifest.build.class_path:
            if Path(entry).is_absolute():
                for name in matches(entry, self._folder):
                    self._add_tree(Path(name), self.in_place)
        for path in cargo.needed_paths(self._folder) if manifest.build.compiler == "cargo" else ():
            self._add_tree(path, self.copied)
        if manifest.build.compile_commands:
            self._add_database(manifest.build.compile_commands)
        self._follow_includes(self.copied)
        self._follow_includes(self.in_place)

    def _products_and_manifests(self) -> set[Path]:
        manifest = self._manifest
        # Editing one manifest must not make its neighbours stale.
        paths = {manifest.path, *filter(_is_manifest, self._folder.glob("*.toml"))}
        names = [manifest.build.exe, manifest.source.archive if manifest.source else None]
        names += [name for run in manifest.runs for name in (run.regions, run.metric)]
        names += [name for pattern in manifest.build.library for name in matches(pattern, self._folder)]
        if manifest.build.command:
            names.append("CMakeCache.txt")
        return paths | {_join(self._folder, name) for name in names if name}

    def _add_named(self, name: str) -> None:
        path = _join(self._folder, name)
        if not Path(name).is_absolute():
            # The setup names the folder that it configures, which the user may have configured too.
            is_configured = self._manifest.build.setup and any(_is_file(path / file) for file in _CONFIGURED)
            if not (is_configured or any(map(self._is_cargos, (path, *path.parents)))):
                self._add_tree(path, self.copied)
        elif _is_file(path):
            self._add(path, self.in_place)
            if path.suffix in SOURCE_SUFFIXES:
                self._add_headers(path.parent)
        else:
            self._add_headers(path)

    def _add_database(self, name: str) -> None:
        database = _join(self._folder, name)
        self._add(database / "compile_commands.json" if database.is_dir() else database, self.in_place)
        for unit in compile_units(self._manifest, self._folder):
            for needed in (unit.source, *map(str, unit.response_files), *_flag_paths(unit.flags)):
                self._add_named(str(unit.directory / needed))

    def _add_headers(self, folder: Path) -> None:
        # The system's headers belong to the toolchain, and there are tens of thousands.
        if folder not in self._searched and not folder.is_relative_to("/usr/include") and folder.is_dir():
            self._searched.add(folder)
            for path in self._walk(folder, frozenset()):
                # Without a suffix it is a header in the standard library's style, unless it is a built program.
                if path.suffix in _HEADER_SUFFIXES and (path.suffix or not os.access(path, os.X_OK)):
                    self._add(path, self.in_place)

    def _add_tree(self, top: Path, into: set[Path]) -> None:
        if top not in into:
            for path in self._walk(top, frozenset()):
                self._add(path, into)

    def _walk(self, path: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
        """Links are followed, so that the copy holds none through which a build could write to the user's tree."""
        if _is_file(path):
            yield path
        elif os.path.isdir(path) and (real := path.resolve()) not in ancestors:  # noqa: PTH112 (see _is_file)
            yield path
            for child in sorted(path.iterdir()):
                if not (child.is_dir() and self._is_skipped(child)):
                    yield from self._walk(child, ancestors | {real})

    def _is_skipped(self, folder: Path) -> bool:
        if folder.name.startswith(".") or folder.name == "__pycache__":
            # Cargo checks every file of a vendored crate.
            is_cargo = self._manifest.build.compiler == "cargo"
            return not (is_cargo and any(_is_file(above / ".cargo-checksum.json") for above in folder.parents))
        # A configured CMake folder names the user's tree by absolute paths, and a build there would write to it.
        if self._manifest.build.command and (folder / "CMakeCache.txt").exists():
            return True
        if self._manifest.build.setup and (folder / "meson-private").exists():
            return True
        return self._is_cargos(folder) or any((folder / marker).exists() for marker in _SKIPPED_MARKERS)

    def _is_cargos(self, folder: Path) -> bool:
        """Whether it is a target folder. Cargo would take what lies there for up to date."""
        is_target = folder.name == cargo.TARGET and _is_file(folder.with_name("Cargo.toml"))
        return is_target and self._manifest.build.compiler == "cargo"

    def _add(self, path: Path, into: set[Path]) -> None:
        if path in into or path in self._left_out:
            return
        into.add(path)
        self._bytes += path.stat().st_size if path.is_file() else 0
        if self._bytes > MAX_TREE_BYTES or len(self.copied) + len(self.in_place) > MAX_TREE_ENTRIES:
            raise ProgramError(
                f"{self._manifest.path}: the program holds more than {MAX_TREE_BYTES:,} bytes or {MAX_TREE_ENTRIES:,} "
                f"files (reached at {path}). Move the manifest to a folder that holds only this program."
            )

    def _follow_includes(self, files: set[Path]) -> None:
        """Add what `#include "../x.h"` reaches, which no flag names."""
        suffixes = SOURCE_SUFFIXES | _HEADER_SUFFIXES - {""}
        pending = [path for path in files if path.suffix in suffixes and path.is_file()]
        while pending:
            path = pending.pop()
            for name in _QUOTED_INCLUDE.findall(path.read_bytes()):
                header = _join(path.parent, os.fsdecode(name))
                into = self.in_place if name.startswith(b"/") else files
                if header not in into and header not in self._left_out and _is_file(header):
                    self._add(header, into)
                    if into is files:
                        pending.append(header)


def _named_paths(manifest: Manifest) -> Iterator[str]:
    """Whatever in the manifest may be a path. Those that do not exist are passed over later."""
    build = manifest.build
    for glob in build.sources:
        parts = Path(glob).parts
        folder = Path(*takewhile(lambda part: not re.search(r"[*?\[]", part), parts[:-1]))
        if folder.is_absolute():
            yield from map(str, folder.glob(str(Path(glob).relative_to(folder))))
        else:
            yield str(folder)
    for entry in build.class_path:
        if not Path(entry).is_absolute():
            yield str(Path(*takewhile(lambda part: not re.search(r"[*?\[]", part), Path(entry).parts)))
    yield from _flag_paths((*build.flags, *build.libs))
    yield from (lib for lib in build.libs if not lib.startswith("-"))
    yield from (run.stdin for run in manifest.runs if run.stdin)
    workloads = [word for run in manifest.runs for word in (*run.train, *run.validation, *run.server)]
    # A word may be a script for the shell.
    workloads += [part for word in workloads if " ../" in word for part in _shell_words(word) if part[:3] == "../"]
    for word in (*workloads, *_shell_words(build.command or ""), *_shell_words(build.setup or "")):
        flag = _PATH_FLAG.fullmatch(word)
        name = flag[2] if flag else word.rpartition("=")[2]
        if not name.startswith("/"):
            yield str(Path(name).parent) if "*" in name or Path(name).suffix in SOURCE_SUFFIXES else name
        # An absolute folder in a command is more often scratch space than input.
        elif _is_file(Path(name)) and not name.startswith(("/proc/", "/sys/", "/dev/")):
            yield name


def _flag_paths(flags: Sequence[str]) -> Iterator[str]:
    for flag, following in zip(flags, (*flags[1:], ""), strict=False):
        if (match := _PATH_FLAG.fullmatch(flag)) and (path := match[2] or following):
            # Only headers are looked for outside the tree, and a library folder has none.
            if match[1] != "-L" or not path.startswith("/"):
                yield path
        elif flag.startswith("@"):
            yield flag[1:]


def _shell_words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return command.split()


def _is_manifest(path: Path) -> bool:
    try:
        return {"build", "run"} <= read_document(path).keys()
    except ProgramError:
        return False


def _is_file(path: Path) -> bool:
    # Unlike Path.is_file, this does not raise on an argument that is too long to be a file's name.
    return os.path.isfile(path)  # noqa: PTH113


def _join(folder: Path, name: str) -> Path:
    return Path(os.path.normpath(folder / name))
