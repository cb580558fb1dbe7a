"""Finds the manifests in a folder."""

import functools
import re
from contextlib import suppress
from pathlib import Path

from corpus.errors import ProgramError
from corpus.manifest import MAX_MANIFEST_BYTES, Manifest, load_manifest
from corpus.text import read_text

SHIPPED = Path(__file__).resolve().parent / "programs"
SHIPPED_JAVA = SHIPPED.with_name("java")
APPLICATIONS = SHIPPED.with_name("applications")
# As the shipped manifests name it.
SHARED_DRIVER_CODE = "../common/"


def find_manifests(folder: Path) -> dict[str, Path]:
    """Every `*.toml` and `*/program.toml`, by a key that is safe as a file name and a partition key.

    The key is the program's name. A manifest that does not load is listed under its file's or folder's name, and a
    name that is taken gets "-2", "-3" and so on, so that no program goes missing unreported.
    """
    folder = folder.absolute()
    loaded: list[tuple[str, Path]] = []
    broken: list[tuple[str, Path]] = []
    for path in sorted([*folder.glob("*.toml"), *folder.glob("*/program.toml")]):
        if path.relative_to(folder).parts[0].startswith("."):
            continue
        try:
            loaded.append((listed_manifest(path).name, path))
        except ProgramError:
            broken.append((_fallback_name(path), path))

    wanted = {name for name, _ in loaded + broken}
    found: dict[str, Path] = {}
    for name, path in loaded + broken:
        key, copy = name, 1
        while key in found or (copy > 1 and key in wanted):
            copy += 1
            key = f"{name}-{copy}"
        found[key] = path
    return dict(sorted(found.items()))


def listed_manifest(path: Path) -> Manifest:
    """Each stage lists the whole corpus, so a manifest is parsed again only if its text changed."""
    return _parsed(path, read_text(path, MAX_MANIFEST_BYTES))


def likely_compiler(path: Path) -> str:
    """For a manifest that does not load."""
    with suppress(ProgramError):
        if re.search(r"class_path|jvm_flags|\.java\b", read_text(path, MAX_MANIFEST_BYTES)):
            return "graal"
    return "llvm"


@functools.lru_cache(maxsize=4096)
def _parsed(path: Path, text: str) -> Manifest:
    return load_manifest(path)


def _fallback_name(path: Path) -> str:
    name = path.parent.name if path.name == "program.toml" else path.stem
    return re.sub(r"[^A-Za-z0-9_.+-]+|\.{2,}", "-", name).strip("_.+-")[:60] or "unnamed"
