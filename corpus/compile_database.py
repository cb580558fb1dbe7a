"""Reads a compile_commands.json."""

import json
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from corpus.clang_options import Option, options_of
from corpus.errors import ProgramError
from corpus.precompiled import Precompiled, headers_as_text, is_precompiling
from corpus.text import check_nesting, read_text

MAX_DATABASE_BYTES = 100_000_000

_LAUNCHERS = frozenset({"ccache", "sccache", "distcc", "icecc"})
# These choose the mode or write a file, which would land in the user's tree.
_DROPPED = frozenset(
    {"-c", "--", "-M", "-MM", "-MD", "-MMD", "-MP", "-MG", "-o", "--output", "--serialize-diagnostics"}
    | {"-serialize-diagnostics", "-dependency-file", "-save-temps", "--save-temps"}
)
_DROPPED_PREFIXES = (
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-Wp,-MD,",
    "-Wp,-MMD,",
    "-save-temps=",
    "--save-temps=",
    "--serialize-diagnostics=",
)


@dataclass(frozen=True)
class Entry:
    """`flags` include the words of the `response_files`, except of those that do not exist."""

    directory: Path
    file: str
    compiler: str
    flags: tuple[str, ...]
    response_files: tuple[Path, ...] = ()
    precompiles: bool = False


def read_database(path: Path) -> list[Entry]:
    """The compiler driver's invocations, without their input, output and dependency-file arguments.

    A precompiled header suits only the compiler and flags that made it, so its text is included in its place.
    """
    check_nesting(path, text := read_text(path, MAX_DATABASE_BYTES))
    try:
        document = json.loads(text)
    except ValueError as error:
        raise ProgramError(f"{path}: is not valid JSON: {error}. Generate it again.") from error
    if not isinstance(document, list):
        raise ProgramError(f"{path}: is not a list of compile commands. Generate it again.")
    entries, precompiled = [], {}
    for number, item in enumerate(document, start=1):
        response_files: list[Path] = []
        try:
            directory, file, words = _fields(item)
            # Bear also records the front end that the driver starts.
            if words[1:2] in (["-cc1"], ["-cc1as"]):
                continue
            while len(words) > 1 and Path(words[0]).name in _LAUNCHERS:
                words = words[1:]
            folder = (path.parent / directory).resolve()
            options = options_of(_expanded(words[1:], folder, response_files))
        except ValueError as error:
            raise ProgramError(f"{path}: entry {number} is malformed: {error}. Generate the file again.") from error
        kept = [option for option in options if not _is_dropped(option, folder, file)]
        response_files += (folder / option.name[1:] for option in kept if option.name.startswith("@"))
        entry = Entry(folder, file, words[0], (), tuple(response_files), is_precompiling(file, kept))
        entries.append((entry, kept))
        if entry.precompiles:
            for output in filter(None, map(_output, options)):
                precompiled[(folder / output).resolve()] = Precompiled(folder, file, kept)
    return [replace(entry, flags=headers_as_text(kept, entry.directory, precompiled)) for entry, kept in entries]


def _fields(item: object) -> tuple[str, str, list[str]]:
    match item:
        case {"directory": str(directory), "file": str(file), "arguments": list(words)}:
            pass
        case {"directory": str(directory), "file": str(file), "command": str(command)}:
            words = shlex.split(command)
        case _:
            raise ValueError("it needs directory, file, and arguments or command")
    if not words or not all(isinstance(word, str) and "\0" not in word for word in (directory, file, *words)):
        raise ValueError("its command is not a list of words")
    return directory, file, words


def _expanded(words: Iterable[str], directory: Path, read: list[Path], within: tuple[Path, ...] = ()) -> Iterator[str]:
    """With the words of each response file in its place. As in clang, an @word that names no file stays."""
    for word in words:
        if word.startswith("@") and (path := (directory / word[1:]).resolve()).is_file():
            if path in within:
                raise ValueError(f"the response file {path} includes itself")
            read.append(path)
            yield from _expanded(shlex.split(read_text(path, MAX_DATABASE_BYTES)), directory, read, (*within, path))
        else:
            yield word


def _output(option: Option) -> str | None:
    if option.passed_by:
        return None
    if option.name in ("-o", "--output"):
        return option.value
    if option.name.startswith("--output="):
        return option.name.partition("=")[2]
    # These are all the driver's other options that start with -o.
    is_other = option.name == "-object" or option.name.startswith(("-object-file-name", "-objcmt-", "-objcxx-"))
    return option.name[2:] if option.name.startswith("-o") and not is_other else None


def _is_dropped(option: Option, directory: Path, file: str) -> bool:
    if option.passed_by:
        return option.name in ("-dependency-file", "-MD", "-MMD", "-MP", "-MF", "-MT", "-MQ")
    if not option.name.startswith("-"):
        return (directory / option.name).resolve() == (directory / file).resolve()
    return option.name in _DROPPED or option.name.startswith(_DROPPED_PREFIXES) or _output(option) is not None
