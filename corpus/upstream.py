"""Keeps each program's unpacked archive, or its jars, in the cache."""

import hashlib
import json
import shutil
import tempfile
from pathlib import Path

from corpus.errors import ProgramError
from corpus.extract import ArchiveError, extract
from corpus.fetch import fetch_archive, fetch_jar
from corpus.manifest import Manifest, Source


def unpacked_upstream(manifest: Manifest, source: Source, downloads: Path) -> Path:
    """The cached folder that becomes `upstream/`. It appears whole or not at all, and must not be written to."""
    key = hashlib.sha256(json.dumps(source.maven or [source.sha256, source.nested, source.include]).encode())
    folder = downloads / "unpacked" / key.hexdigest()
    if folder.is_dir():
        # A local archive is checked even when cached, so that replacing it without changing the pin is noticed.
        if source.archive:
            fetch_archive(manifest, source, downloads)
        return folder

    fetched = _fetched(manifest, source, downloads)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix="partial-") as scratch:
        files = Path(scratch) / "files"
        if isinstance(fetched, Path):
            _unpack(manifest, source, fetched, files)
        else:
            files.mkdir()
            for name, jar in fetched.items():
                shutil.copyfile(jar, files / name)
        try:
            files.rename(folder)
        except OSError:
            # Another process may have unpacked the same archive first.
            if not folder.is_dir():
                raise
    return folder


def _fetched(manifest: Manifest, source: Source, downloads: Path) -> Path | dict[str, Path]:
    jars = {name: fetch_jar(manifest, jar, source.maven[jar], downloads) for name, jar in source.jars.items()}
    return jars or fetch_archive(manifest, source, downloads)


def _unpack(manifest: Manifest, source: Source, archive: Path, files: Path) -> None:
    try:
        if source.nested:
            extract(archive, outer := files.with_name("outer"), [source.nested])
            archive = outer / source.nested
        extract(archive, files, source.include)
    except ArchiveError as error:
        name = source.pypi or source.debian or source.archive
        raise ProgramError(f"{manifest.path}: {name} {error}. Correct [source], or use another archive.") from error


def pinned(named_in: Path, downloads: Path, **source: object) -> Path:
    """The same for an archive that no manifest names. The keys are those of [source]."""
    return unpacked_upstream(Manifest.model_construct(path=named_in), Source.model_validate(source), downloads)
