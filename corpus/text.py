"""Reads small text files however an editor saved them."""

import codecs
import re
from pathlib import Path

from corpus.errors import ProgramError

MAX_NESTING = 32
_STRINGS = re.compile(
    "|".join(
        (r'"""(?:[^\\]|\\.)*?(?:"""|\\?\Z)', r"'''.*?(?:'''|\Z)", r'"(?:[^"\\\n]|\\.)*+"?', r"'[^'\n]*+'?", r"#[^\n]*+")
    ),
    re.DOTALL,
)


def check_nesting(path: Path, text: str) -> None:
    """For TOML and JSON, whose parsers take quadratic time or run out of stack on deep brackets and dotted keys."""
    depth, bare = 0, _STRINGS.sub("s", text)
    for bracket in re.findall(r"[][{}]", bare):
        if (depth := depth + (1 if bracket in "[{" else -1)) > MAX_NESTING:
            break
    if depth > MAX_NESTING or re.search(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{MAX_NESTING}}}", bare):
        raise ProgramError(
            f"{path}: is nested deeper than the limit of {MAX_NESTING}. Check that it is the right file."
        )


def read_text(path: Path, max_bytes: int) -> str:
    """The file's text: UTF-8, or UTF-16 with a byte-order mark as PowerShell writes it."""
    try:
        # Opening a named pipe would block for ever.
        if not path.is_file():
            problem = "is not a regular file" if path.exists() else "does not exist"
            raise ProgramError(f"{path}: {problem}. Check the path.")
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise ProgramError(f"{path}: cannot be read ({error.strerror}). Check its permissions.") from error
    if len(data) > max_bytes:
        raise ProgramError(f"{path}: is larger than the limit of {max_bytes:,} bytes. Check that it is the right file.")
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ProgramError(f"{path}: line {line} is not valid UTF-8. Save the file as UTF-8.") from error
