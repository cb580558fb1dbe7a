"""Gets a program's pinned archive, from the cache if it is there."""

import functools
import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import quote

import requests
from pypi_simple import (
    PYPI_SIMPLE_ENDPOINT,
    NoSuchProjectError,
    PyPISimple,
    UnsupportedContentTypeError,
    UnsupportedRepoVersionError,
)
from requests.adapters import HTTPAdapter, Retry

from corpus.errors import ProgramError
from corpus.manifest import Manifest, Source

DEBIAN_MIRROR = "http://deb.debian.org/debian"
# The first has the releases that were archived. The second is the pool on the day of the corpus's pins, so it also has
# the versions that were superseded since.
DEBIAN_ARCHIVES = "http://archive.debian.org/debian http://snapshot.debian.org/archive/debian/20261226T000000Z"
DOWNLOAD_ATTEMPTS = 3
MAX_DOWNLOAD_BYTES = 1_000_000_000
TIMEOUT_SECONDS = 120
_MAVEN_MIRROR = "FORKWISE_MAVEN_MIRROR"


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fetch_archive(manifest: Manifest, source: Source, downloads: Path) -> Path:
    """A local file whose hash is the pinned one."""
    if source.archive:
        local = manifest.path.parent / source.archive
        if not local.is_file():
            raise ProgramError(f"{manifest.path}: [source] archive {local} does not exist. Check the path.")
        _check_hash(manifest, source.archive, source.sha256, local)
        return local
    if source.pypi:
        urls = functools.partial(_pypi_urls, manifest, source)
        return _fetch(manifest, source.pypi, downloads / source.sha256, urls, "PIP_INDEX_URL")
    cached = downloads / source.sha256
    return _fetch(manifest, str(source.debian), cached, lambda _: _debian_urls(source), "FORKWISE_DEBIAN_MIRROR")


def fetch_jar(manifest: Manifest, coordinates: str, sha256: str, downloads: Path) -> Path:
    return _fetch(manifest, coordinates, downloads / sha256, lambda _: [_maven_url(coordinates)], _MAVEN_MIRROR)


def _fetch(
    manifest: Manifest, name: str, cached: Path, urls: Callable[[requests.Session], Sequence[str]], setting: str
) -> Path:
    """`cached` is named by the pinned hash, and `setting` chooses a mirror."""
    if cached.is_file() and file_sha256(cached) == cached.name:
        return cached
    cached.parent.mkdir(parents=True, exist_ok=True)
    try:
        with _session() as session, tempfile.TemporaryDirectory(dir=cached.parent, prefix="partial-") as scratch:
            partial = Path(scratch) / "archive"
            _download_any(manifest, session, urls(session), partial)
            _check_hash(manifest, name, cached.name, partial)
            partial.replace(cached)
    except (requests.RequestException, UnsupportedContentTypeError, UnsupportedRepoVersionError) as error:
        # An index's address may hold a password, and this message is stored.
        cause = re.sub(r"//[^/\s]*@", "//", str(error))
        raise ProgramError(
            f"{manifest.path}: cannot download {name}: {cause}\n"
            f"  Check the network, set {setting} to a mirror, or save the archive as {cached}."
        ) from None
    return cached


def _session() -> requests.Session:
    session = requests.Session()
    session.verify = os.environ.get("PIP_CERT") or True
    retry = Retry(total=2, backoff_factor=0.2, status_forcelist=(500, 502, 503, 504), respect_retry_after_header=False)
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


def _pypi_urls(manifest: Manifest, source: Source, session: requests.Session) -> list[str]:
    project, _, version = str(source.pypi).partition("==")
    index = PyPISimple(os.environ.get("PIP_INDEX_URL") or PYPI_SIMPLE_ENDPOINT, session=session)
    try:
        packages = index.get_project_page(project, timeout=TIMEOUT_SECONDS).packages
    except NoSuchProjectError:
        packages = []
    archives = [package for package in packages if package.package_type == "sdist" and package.version == version]
    if not archives:
        raise ProgramError(
            f"{manifest.path}: the package index has no source archive of {source.pypi}. Check its name and version."
        )
    # A release can have both a tar and a zip archive.
    return [max(archives, key=lambda package: package.digests.get("sha256") == source.sha256).url]


def _debian_urls(source: Source) -> list[str]:
    mirror = os.environ.get("FORKWISE_DEBIAN_MIRROR") or DEBIAN_MIRROR
    archives = os.environ.get("FORKWISE_DEBIAN_ARCHIVES", DEBIAN_ARCHIVES).split()
    return [f"{base.rstrip('/')}/pool/{quote(str(source.debian))}" for base in (mirror, *archives)]


def _maven_url(coordinates: str) -> str:
    from jgo.constants import MAVEN_CENTRAL_URL

    group, artifact, version = coordinates.split(":")
    mirror = (os.environ.get(_MAVEN_MIRROR) or MAVEN_CENTRAL_URL).rstrip("/")
    return f"{mirror}/{group.replace('.', '/')}/{artifact}/{version}/{artifact}-{version}.jar"


def _download_any(manifest: Manifest, session: requests.Session, urls: Sequence[str], target: Path) -> None:
    """From the first address that gives the whole file."""
    causes = []
    for url in urls:
        try:
            _download(manifest, session, url, target)
            return
        except requests.RequestException as error:
            causes.append(str(error))
    raise requests.RequestException("\n  ".join(causes))


def _download(manifest: Manifest, session: requests.Session, url: str, target: Path) -> None:
    # The session's Retry covers a request only until its headers have come.
    for _ in range(DOWNLOAD_ATTEMPTS):
        with session.get(
            url, headers={"Accept-Encoding": "identity"}, stream=True, timeout=TIMEOUT_SECONDS
        ) as response:
            response.raise_for_status()
            try:
                _save(manifest, response, target)
                return
            except requests.RequestException as error:
                cause = str(error)
    raise requests.ConnectionError(f"{url} broke off {DOWNLOAD_ATTEMPTS} times: {cause}")


def _save(manifest: Manifest, response: requests.Response, target: Path) -> None:
    # Some mirrors label a .tar.gz as gzip-encoded, and decoding it would change its hash.
    response.raw.headers.pop("Content-Encoding", None)
    # Before urllib3 2, a body that ended early passed as whole.
    response.raw.enforce_content_length = True
    with target.open("wb") as file:
        for chunk in response.iter_content(1 << 20):
            file.write(chunk)
            if file.tell() > MAX_DOWNLOAD_BYTES:
                raise ProgramError(
                    f"{manifest.path}: the download is larger than {MAX_DOWNLOAD_BYTES:,} bytes. "
                    "Fetch it yourself and name it in [source] archive."
                )


def _check_hash(manifest: Manifest, name: str, sha256: str, archive: Path) -> None:
    if (actual := file_sha256(archive)) != sha256:
        raise ProgramError(
            f"{manifest.path}: {name} has sha256 {actual}, but [source] pins {sha256}."
            " If you trust this archive, correct the pin."
        )
