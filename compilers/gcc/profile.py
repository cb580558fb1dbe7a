"""Reads GCC's profiles. A profile is a folder with a file for each compilation."""

import struct
from collections.abc import Iterator
from pathlib import Path

from corpus.errors import ProgramError

_HEADER_BYTES, _FUNCTION, _ARCS = 16, 0x01000000, 0x01A10000
# Threads lose some counts, and code that is new or edited has none. Neither may fail a build.
USING = ("-fprofile-correction", "-Wno-missing-profile", "-Wno-coverage-mismatch")


def environment(folder: Path) -> dict[str, str]:
    """Makes a counting build write its files into the folder."""
    return {"GCOV_PREFIX": str(folder), "GCOV_PREFIX_STRIP": "999"}


def counts(profile: Path) -> dict[tuple[str, str], int]:
    """The sum of each function's counts, by "FILE:NUMBER" and the hash of its control flow."""
    try:
        return dict(found for path in sorted(profile.glob("*.gcda")) for found in _functions(path))
    except struct.error as error:
        raise ProgramError(f"{profile}: is no profile of GCC 12 or later: {error}.") from error


def _functions(path: Path) -> Iterator[tuple[tuple[str, str], int]]:
    data, place, function = path.read_bytes(), _HEADER_BYTES, ("", "")
    while place + 8 <= len(data):
        tag, length = struct.unpack_from("=Ii", data, place)
        # A negative length stands for counters that are all zero.
        start, place = place + 8, place + 8 + max(length, 0)
        if tag == _FUNCTION and length:
            number, _, shape = struct.unpack_from("=III", data, start)
            function = f"{path.stem}:{number}", f"{shape:x}"
        elif tag == _ARCS:
            yield function, sum(low + (high << 32) for low, high in struct.iter_unpack("=II", data[start:place]))
