"""Reads small text files however an editor saved them."""

import codecs
from pathlib import Path

from corpus.errors import ProgramError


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
