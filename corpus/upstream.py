"""Keeps each program's unpacked archive in the cache."""

import hashlib
import json
import tempfile
from pathlib import Path

from corpus.errors import ProgramError
from corpus.extract import ArchiveError, extract
from corpus.fetch import fetch_archive
from corpus.manifest import Manifest, Source


def unpacked_upstream(manifest: Manifest, source: Source, downloads: Path) -> Path:
    """The cached folder that becomes `upstream/`. It appears whole or not at all, and must not be written to."""
    key = hashlib.sha256(json.dumps([source.sha256, source.nested, source.include]).encode()).hexdigest()
    folder = downloads / "unpacked" / key
    # A local archive is checked even when cached, so that replacing it without changing the pin is noticed.
    if folder.is_dir() and not source.archive:
        return folder
    archive = fetch_archive(manifest, source, downloads)
    if folder.is_dir():
        return folder

    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix="partial-") as scratch:
        outer, files = Path(scratch) / "outer", Path(scratch) / "files"
        try:
            if source.nested:
                extract(archive, outer, [source.nested])
                archive = outer / source.nested
            extract(archive, files, source.include)
        except ArchiveError as error:
            name = source.pypi or source.debian or source.archive
            raise ProgramError(f"{manifest.path}: {name} {error}. Correct [source], or use another archive.") from error
        try:
            files.rename(folder)
        except OSError:
            # Another process may have unpacked the same archive first.
            if not folder.is_dir():
                raise
    return folder


def pinned(named_in: Path, downloads: Path, **source: object) -> Path:
    """The same for an archive that no manifest names. The keys are those of [source]."""
    return unpacked_upstream(Manifest.model_construct(path=named_in), Source.model_validate(source), downloads)
