"""Reads a compile_commands.json."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from corpus.errors import ProgramError
from corpus.text import check_nesting, read_text

MAX_DATABASE_BYTES = 100_000_000

_LAUNCHERS = frozenset({"ccache", "sccache", "distcc", "icecc"})
# These choose the mode or write a file, which would land in the user's tree.
_DROPPED = frozenset({"-c", "--", "-M", "-MM", "-MD", "-MMD", "-MP", "-MG"})
_DROPPED_WITH_VALUE = ("-o", "--output", "-MF", "-MT", "-MQ", "-MJ", "--serialize-diagnostics")
_DROPPED_PREFIXES = (*_DROPPED_WITH_VALUE, "-Wp,-MD,", "-Wp,-MMD,", "-save-temps", "--save-temps")


@dataclass(frozen=True)
class Entry:
    directory: Path
    file: str
    compiler: str
    flags: tuple[str, ...]


def read_database(path: Path) -> list[Entry]:
    """The compiler driver's invocations, without their input, output and dependency-file arguments."""
    check_nesting(path, text := read_text(path, MAX_DATABASE_BYTES))
    try:
        document = json.loads(text)
    except ValueError as error:
        raise ProgramError(f"{path}: is not valid JSON: {error}. Generate it again.") from error
    if not isinstance(document, list):
        raise ProgramError(f"{path}: is not a list of compile commands. Generate it again.")
    entries = []
    for number, item in enumerate(document, start=1):
        try:
            directory, file, words = _fields(item)
        except ValueError as error:
            raise ProgramError(f"{path}: entry {number} is malformed: {error}. Generate the file again.") from error
        # Bear also records the front end that the driver starts.
        if "-cc1" in words or "-cc1as" in words:
            continue
        while len(words) > 1 and Path(words[0]).name in _LAUNCHERS:
            words = words[1:]
        folder = (path.parent / directory).resolve()
        entries.append(Entry(folder, file, words[0], tuple(_flags(words[1:], folder, file))))
    return entries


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


def _flags(words: list[str], directory: Path, file: str) -> Iterator[str]:
    remaining = iter(words)
    for word in remaining:
        if word in _DROPPED_WITH_VALUE:
            next(remaining, None)
        elif word in _DROPPED or word.startswith(_DROPPED_PREFIXES):
            continue
        elif word.startswith("-") or (directory / word).resolve() != (directory / file).resolve():
            yield word
