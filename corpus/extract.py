"""Unpacks an archive that nobody has vouched for. Only regular files are ever created."""

import fnmatch
import io
import lzma
import os
import posixpath
import stat
import tarfile
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

MAX_UNPACKED_BYTES = 2_000_000_000
MAX_MEMBERS = 500_000
_AR = b"!<arch>\n"

# zipfile reports encryption and unknown compression as RuntimeError.
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, RuntimeError)


class ArchiveError(Exception):
    """An archive is damaged or unsafe. The message continues a sentence that begins with the archive's name."""


@dataclass(frozen=True)
class _Member:
    name: str
    size: int = 0
    mode: int = 0
    mtime: float = 0
    open: Callable[[], IO[bytes] | None] | None = None
    link: str | None = None


def extract(archive: Path, dest: Path, include: Sequence[str] = ()) -> None:
    """Create `dest` from a tar or zip archive or a Debian package, without the top folder if there is just one.

    `include` keeps the paths that match a glob or lie in a folder that does. A link to a kept file becomes a copy;
    other links, and devices, are left out.
    """
    with tempfile.TemporaryDirectory(dir=dest.parent, prefix="partial-") as scratch:
        staging = Path(scratch) / "files"
        staging.mkdir()
        try:
            names = _unpack(archive, staging, include)
        except _DAMAGE as error:
            raise ArchiveError("is damaged, or is not a tar or zip archive") from error
        except (FileExistsError, IsADirectoryError, NotADirectoryError) as error:
            raise ArchiveError("uses one name for both a file and a folder") from error
        tops = {name.partition("/")[0] for name in names}
        top = tops.pop() if len(tops) == 1 and all("/" in name for name in names) else ""
        root = staging / top
        files = [path for path in root.rglob("*") if path.is_file()]
        kept = {path: path.relative_to(root).as_posix() for path in files}
        for glob in include:
            if not any(_matches(name, [glob]) for name in kept.values()):
                raise ArchiveError(f"holds nothing that matches {glob!r}")
        if not kept:
            raise ArchiveError("holds no files")
        for path, name in kept.items():
            if not _matches(name, include):
                path.unlink()
        root.rename(dest)


def _matches(name: str, globs: Sequence[str]) -> bool:
    return not globs or any(
        fnmatch.fnmatchcase(name, glob) or fnmatch.fnmatchcase(name, f"{glob.rstrip('/')}/*") for glob in globs
    )


def _unpack(archive: Path, staging: Path, include: Sequence[str]) -> list[str]:
    """Write the wanted members in one pass, since a large xz archive takes seconds to read. Returns all names."""
    names: list[str] = []
    links: dict[str, str] = {}
    total = 0
    for count, member in enumerate(_members(archive), start=1):
        path = PurePosixPath(member.name)
        if path.is_absolute() or ".." in path.parts:
            raise ArchiveError(f"holds {member.name!r}, which would land outside its folder")
        total += member.size
        _check_limits(total, count)
        if not member.open and not member.link:
            continue
        name = path.as_posix()
        names.append(name)
        # Whether there is a top folder to strip is known only at the end.
        if not _matches(name, include) and not _matches(name.partition("/")[2], include):
            continue
        if member.link:
            links[name] = posixpath.normpath(member.link)
        elif member.open and (content := member.open()):
            with content:
                _write(content, staging / name, member.mode, member.mtime)

    for name, target in links.items():
        original = staging / target
        if target.startswith(("/", "../")) or not original.is_file() or (staging / name).exists():
            continue
        status = original.stat()
        total += status.st_size
        _check_limits(total, len(names))
        with original.open("rb") as content:
            _write(content, staging / name, status.st_mode, status.st_mtime)
    return names


def _check_limits(size: int, members: int) -> None:
    if size > MAX_UNPACKED_BYTES or members > MAX_MEMBERS:
        raise ArchiveError(f"unpacks to more than {MAX_UNPACKED_BYTES:,} bytes or {MAX_MEMBERS:,} entries")


def _write(content: IO[bytes], target: Path, mode: int, mtime: float) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as file:
        while chunk := content.read(1 << 20):
            file.write(chunk)
    target.chmod(0o755 if mode & stat.S_IXUSR else 0o644)
    # With other times, make would try to regenerate a shipped configure script.
    mtime = min(max(mtime, 0), time.time())
    os.utime(target, (mtime, mtime))


def _members(archive: Path) -> Iterator[_Member]:
    with archive.open("rb") as file:
        start = file.read(len(_AR))
        if start.startswith(b"PK\x03\x04"):
            yield from _zip_members(archive)
        else:
            file.seek(0)
            yield from _tar_members(_debian_data(file) if start == _AR else file)


def _debian_data(package: IO[bytes]) -> IO[bytes]:
    """A package is an ar archive, in which each file follows a header with its name and size."""
    package.seek(len(_AR))
    while (header := package.read(60))[48:58].strip().isdigit():
        size = int(header[48:58])
        if header.startswith(b"data.tar"):
            return io.BytesIO(package.read(min(size, MAX_UNPACKED_BYTES)))
        package.seek(size + size % 2, os.SEEK_CUR)
    raise ArchiveError("is damaged, or is not a Debian package")


def _tar_members(archive: IO[bytes]) -> Iterator[_Member]:
    with tarfile.open(fileobj=archive) as tar:
        for info in tar:
            if info.isfile():
                yield _Member(info.name, info.size, info.mode, info.mtime, partial(tar.extractfile, info))
            elif info.issym():
                yield _Member(info.name, link=posixpath.join(posixpath.dirname(info.name), info.linkname))
            else:
                yield _Member(info.name, link=info.linkname if info.islnk() else None)


def _zip_members(archive: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(archive) as zipped:
        for info in zipped.infolist():
            mode = info.external_attr >> 16
            if info.is_dir() or stat.S_IFMT(mode) not in (0, stat.S_IFREG):
                yield _Member(info.filename)
            else:
                mtime = time.mktime((*info.date_time, 0, 0, -1))
                yield _Member(info.filename, info.file_size, mode, mtime, partial(zipped.open, info))
