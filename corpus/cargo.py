"""Finds the files outside a Rust project's folder, or hidden in it, that Cargo reads."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from corpus.errors import ProgramError

TARGET = "target"
_MANIFEST = "Cargo.toml"
_DEPENDENCIES = ("dependencies", "dev-dependencies", "build-dependencies")


def read_manifest(folder: Path) -> dict[str, Any]:
    """Empty if the folder has none."""
    if not (path := folder / _MANIFEST).is_file():
        return {}
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ProgramError(f"{path}: is not valid TOML: {error}.") from error


def needed_paths(folder: Path) -> list[Path]:
    """Its workspace, the packages that it names by their paths, and the config files that apply to it."""
    found, waiting = {folder}, [folder]
    while waiting:
        for path in _named(place := waiting.pop(), read_manifest(place)):
            if path not in found:
                found.add(path)
                waiting.append(path)
    # Cargo reads the user's own wherever it runs.
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo").resolve()
    hidden = (place / ".cargo" for place in (folder, *folder.parents))
    return sorted({*found, *(path / name for path in hidden if path != home for name in ("config", "config.toml"))})


def _named(folder: Path, document: Mapping[str, Any]) -> Iterator[Path]:
    if "package" in document and "workspace" not in document:
        yield from [place for place in folder.parents if "workspace" in read_manifest(place)][:1]
    owners = [document, document.get("workspace"), *_tables(document.get("target"))]
    lists = [owner.get(key) for owner in owners if isinstance(owner, dict) for key in _DEPENDENCIES]
    for dependency in (one for listed in (*lists, *_tables(document.get("patch"))) for one in _tables(listed)):
        if isinstance(path := dependency.get("path"), str) and not Path(path).is_absolute():
            yield Path(os.path.normpath(folder / path))


def _tables(table: object) -> list[dict[str, Any]]:
    return [value for value in table.values() if isinstance(value, dict)] if isinstance(table, dict) else []
