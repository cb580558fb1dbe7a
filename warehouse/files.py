"""Writes that are whole or absent, whenever the process is killed."""

import functools
import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_CODE_SUFFIXES = (".py", ".c", ".cpp", ".def", ".h", ".java", ".sql", ".html")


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


@functools.cache
def code_of(*paths: str) -> str:
    """A hash of Forkwise's own files or folders, named from its root, for the keys of what they compute."""
    named = [Path(__file__).parents[1] / path for path in paths]
    files = [file for path in named for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    return key_of([file.read_text() for file in files if file.suffix in _CODE_SUFFIXES])
