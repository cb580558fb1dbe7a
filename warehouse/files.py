"""Writes that are whole or absent, whenever the process is killed."""

import functools
import hashlib
import json
import os
import re
import stat
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_CODE_SUFFIXES = (".py", ".c", ".cpp", ".def", ".h", ".java", ".sql", ".html")
_PATTERN_OR_URL = re.compile(r"[*?[%]")


class WarehouseError(Exception):
    """The warehouse cannot be opened or queried. The message names the cause."""


def key_of(*inputs: object) -> str:
    """An artefact's key: the hash of all that it is made from."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True, default=repr).encode()).hexdigest()[:24]


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write, which then takes the place of `target` in one step."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".draft-{uuid.uuid4().hex}")
    try:
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def plain_name(folder: Path) -> Path:
    """The folder, or a link to it, for a library that reads a path as a pattern or as a URL."""
    if not _PATTERN_OR_URL.search(str(folder)):
        return folder
    # The cache will not do, as it usually lies under the same name.
    temporary = "/tmp" if _PATTERN_OR_URL.search(tempfile.gettempdir()) else tempfile.gettempdir()
    (links := Path(temporary, f"forkwise-links-{os.getuid()}")).mkdir(mode=0o700, exist_ok=True)
    if (status := links.lstat()).st_uid != os.getuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise WarehouseError(f"{links} is not yours alone. Remove it, or set TMPDIR to another folder.")
    with suppress(FileExistsError):
        (links / key_of(folder)).symlink_to(folder)
    return links / key_of(folder)


@functools.cache
def code_of(*paths: str) -> str:
    """A hash of Forkwise's own files or folders, named from its root, for the keys of what they compute."""
    named = [Path(__file__).parents[1] / path for path in paths]
    files = [file for path in named for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    return key_of([file.read_text() for file in files if file.suffix in _CODE_SUFFIXES])
